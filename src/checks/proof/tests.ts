import { posix } from 'node:path';
import type { FileReview } from '../../changes/file-review';
import type { Content } from '../../exec/place';
import { isTestFile } from '../../workspace/file-kinds';
import type { Check } from '../check';
import type { ReadText } from '../definition';
import { commandFor, type TestFile, usualCommandFor } from './alone';
import type { Parts } from './parts';
import { buildsAmong, kindOf, type Member } from './suite';
import { declaresTests } from './test-files';
import { agreed, type Lab, type Sign, signOf, type Trial } from './trial';

export interface Bench {
  members: Member[];
  lab: Lab;
  /** Of the whole change, by paths below the first root. */
  read: ReadText;
  belowFirstRoot(path: string): string | undefined;
}

const unknown = (reason: string): Sign => ({ kind: 'unknown', reason });

/** Runs one test file by itself. */
export class Alone {
  private constructor(
    private readonly file: FileReview,
    private readonly commands: Check[],
    private readonly lab: Lab,
  ) {}

  static async of(
    file: FileReview,
    { members, lab, read, belowFirstRoot }: Bench,
  ): Promise<Alone | undefined> {
    const path = belowFirstRoot(file.path);
    if (!path) return undefined;
    const test: TestFile = { path, text: (await read(path)) ?? file.after.join('') };
    const ofTests = members.filter((member) => kindOf(member) === 'tests');
    const ways = [
      ({ check, leaves }: Member) => commandFor(test, check, leaves, read),
      ({ check }: Member) => usualCommandFor(test, check, read),
    ];
    for (const way of ways) {
      for (const member of ofTests) {
        const command = await way(member);
        const builds = buildsAmong(members.slice(0, members.indexOf(member)));
        if (command) return new Alone(file, [...builds, command], lab);
      }
    }
    return undefined;
  }

  async run(content: Content, repeat: number): Promise<Sign> {
    return this.signIn(await this.lab.run(content, this.commands, repeat));
  }

  /** Whether what does not load on this content is this file, and not a neighbour. */
  async isBlamed(content: Content): Promise<boolean> {
    const { output } = await this.lab.run(content, this.commands, 0);
    return output.includes(posix.basename(this.file.path));
  }

  /** A runner's settings may add other files, whose failures must not speak for this one. */
  private signIn(trial: Trial): Sign {
    const isOthers = ({ path }: Trial['failures'][number]): boolean =>
      path !== undefined && path !== this.file.path && isTestFile(path) && declaresTests(path, '');
    const failures = trial.failures.filter((test) => !isOthers(test));
    if (failures.length === 0 && trial.failures.length > 0)
      return unknown('Its runner ran other files too, and one of those failed.');
    const sign = signOf({ ...trial, failures }, true);
    // As when the coverage of one file is too low.
    return sign.kind === 'other' && trial.counts?.passed ? { kind: 'passes' } : sign;
  }
}

/** How a test file does without the rest of the change. A failure counts once the file passes with it. */
export async function tryTestFile(
  file: FileReview,
  parts: Parts,
  bench: Bench,
  flaky: Set<string>,
): Promise<Sign> {
  const alone = await Alone.of(file, bench);
  if (!alone) return unknown('Redline does not know how to run this file by itself.');
  const rest = parts.withRole('code', 'aside');
  const others = parts.withRole('test').filter((part) => part.file !== file);
  // Other test files stay as they were, unless this one needs what has changed in them.
  for (const out of others.length > 0 ? [others, []] : [[]]) {
    const content = parts.without([...rest, ...out]);
    const first = await alone.run(content, 0);
    if (first.kind !== 'fails' && first.kind !== 'unloaded') return first;
    const [control, second] = await Promise.all([
      alone.run(parts.without(out), 0),
      alone.run(content, 1),
    ]);
    if (control.kind === 'unknown') return control;
    if (control.kind !== 'passes') continue;
    if (
      first.kind === 'unloaded' &&
      out !== others &&
      others.length > 0 &&
      !(await alone.isBlamed(content))
    )
      return unknown(
        'Another test file does not load without the change, and keeps this one from running.',
      );
    return agreed(first, second, flaky);
  }
  return unknown('By itself, it does not pass with the change either.');
}
