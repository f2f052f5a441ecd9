import { posix } from 'node:path';
import type { FileReview } from '../changes/file-review';
import type { Check } from '../checks/check';
import type { ReadText, TestFile } from '../checks/runners/runner';
import type { Content } from '../exec/place';
import { isTestFile } from '../workspace/file-kinds';
import { commandFor, usualCommandFor } from './one-file';
import type { Parts } from './parts';
import { buildsAmong, kindOf, type SuiteCheck } from './suite';
import { declaresTests } from './test-files';
import { agreed, findingOf, type Trial, type TrialFinding, type TrialRunner } from './trial';

export interface TrialSetup {
  suiteChecks: SuiteCheck[];
  trials: TrialRunner;
  /** Reads files with the whole change applied, by their paths below the first root. */
  read: ReadText;
  belowFirstRoot(path: string): string | undefined;
}

const unknown = (reason: string): TrialFinding => ({ kind: 'unknown', reason });

/** Runs one test file by itself. */
export class SingleTestFile {
  private constructor(
    private readonly file: FileReview,
    private readonly commands: Check[],
    private readonly trials: TrialRunner,
  ) {}

  static async of(
    file: FileReview,
    { suiteChecks, trials, read, belowFirstRoot }: TrialSetup,
  ): Promise<SingleTestFile | undefined> {
    const path = belowFirstRoot(file.path);
    if (!path) return undefined;
    const test: TestFile = { path, text: (await read(path)) ?? file.after.join('') };
    const ofTests = suiteChecks.filter((suiteCheck) => kindOf(suiteCheck) === 'tests');
    const ways = [
      ({ check, leaves }: SuiteCheck) => commandFor(test, check, leaves, read),
      ({ check }: SuiteCheck) => usualCommandFor(test, check, read),
    ];
    for (const way of ways) {
      for (const suiteCheck of ofTests) {
        const command = await way(suiteCheck);
        const builds = buildsAmong(suiteChecks.slice(0, suiteChecks.indexOf(suiteCheck)));
        if (command) return new SingleTestFile(file, [...builds, command], trials);
      }
    }
    return undefined;
  }

  async run(content: Content, repeat: number): Promise<TrialFinding> {
    return this.findingIn(await this.trials.run(content, this.commands, repeat));
  }

  /** Whether what does not load on this content is this file, and not a neighbour. */
  async isBlamed(content: Content): Promise<boolean> {
    const { output } = await this.trials.run(content, this.commands, 0);
    return output.includes(posix.basename(this.file.path));
  }

  /** A runner's settings may add other files, whose failures must not speak for this one. */
  private findingIn(trial: Trial): TrialFinding {
    const isOthers = ({ path }: Trial['failures'][number]): boolean =>
      path !== undefined && path !== this.file.path && isTestFile(path) && declaresTests(path, '');
    const failures = trial.failures.filter((test) => !isOthers(test));
    if (failures.length === 0 && trial.failures.length > 0)
      return unknown('Its runner ran other files too, and one of those failed.');
    const finding = findingOf({ ...trial, failures }, true);
    // Passing tests can still fail the run, as when the coverage of one file is too low.
    return finding.kind === 'other' && trial.counts?.passed ? { kind: 'passes' } : finding;
  }
}

/**
 * Finds how a test file does without the rest of the change. A failure counts only if the file
 * passes with the change.
 */
export async function tryTestFile(
  file: FileReview,
  parts: Parts,
  setup: TrialSetup,
  flaky: Set<string>,
): Promise<TrialFinding> {
  const single = await SingleTestFile.of(file, setup);
  if (!single) return unknown('Redline does not know how to run this file by itself.');
  const rest = parts.withRole('code', 'aside');
  const others = parts.withRole('test').filter((part) => part.file !== file);
  // Other test files stay as they were, unless this one needs what has changed in them.
  for (const out of others.length > 0 ? [others, []] : [[]]) {
    const content = parts.without([...rest, ...out]);
    const first = await single.run(content, 0);
    if (first.kind !== 'fails' && first.kind !== 'unloaded') return first;
    const [control, second] = await Promise.all([
      single.run(parts.without(out), 0),
      single.run(content, 1),
    ]);
    if (control.kind === 'unknown') return control;
    if (control.kind !== 'passes') continue;
    if (
      first.kind === 'unloaded' &&
      out !== others &&
      others.length > 0 &&
      !(await single.isBlamed(content))
    )
      return unknown(
        'Another test file does not load without the change, and keeps this one from running.',
      );
    return agreed(first, second, flaky);
  }
  return unknown('By itself, it does not pass with the change either.');
}
