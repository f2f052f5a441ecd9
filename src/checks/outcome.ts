import { posix } from 'node:path';
import type { Exit } from '../exec/process/job';
import { plainOutput } from '../exec/process/output';
import { clipMiddle } from '../util/text';
import { isCache, isCode } from '../workspace/file-kinds';
import type { CheckResult } from './check';
import type { Definition } from './definition';
import { readReport, type SourceLocator } from './reports/report';

export type RunOutcome = Pick<CheckResult, 'outcome' | 'doubts' | 'counts' | 'failures' | 'tail'>;

const MAX_TAIL_CHARS = 3000;
const NO_TEST_RAN = 'No test ran.';
const CUT_SHORT = {
  timeout: 'It did not end within its time limit.',
  stopped: 'It was stopped.',
  flooded: 'It was ended for printing too much.',
};

export function unfinished(doubt: string): RunOutcome {
  return { outcome: 'unfinished', doubts: [doubt], failures: [] };
}

/** Returns what a run says by itself. A failing test fails the run, whatever its exit status. */
export function outcomeOf(
  { cause, exitCode }: Exit,
  outputs: string[],
  origin: SourceLocator,
  { runsNothing }: Pick<Definition, 'runsNothing'>,
): RunOutcome {
  const report = outputs.map((output) => readReport(output, origin)).find(Boolean);
  const { counts, failures = [] } = report ?? {};
  const known = { counts, failures, doubts: [] };
  const failed = (): RunOutcome => {
    const output = plainOutput(outputs.find((text) => text.trim()) ?? '').trim();
    const tail = failures.length > 0 ? undefined : clipMiddle(output, MAX_TAIL_CHARS);
    return { ...known, outcome: 'failed', tail: tail || undefined };
  };
  const empty = (doubt: string): RunOutcome => ({ ...known, outcome: 'empty', doubts: [doubt] });

  if (counts?.failed) return failed();
  if (cause !== 'exited') return unfinished(CUT_SHORT[cause]);
  if (report?.foundNone) return empty(NO_TEST_RAN);
  if (exitCode !== 0) return failed();
  if (counts?.passed === 0) return empty(counts.skipped ? 'Every test was skipped.' : NO_TEST_RAN);
  if (runsNothing && !counts) return empty('Its script runs nothing.');
  return { ...known, outcome: 'passed' };
}

/**
 * Says why the place may have caused a failure. Returns undefined if the place leaves any failing
 * test unexplained.
 */
export function obstacleTo(
  { outcome, failures, tail = '' }: RunOutcome,
  obstacleIn: (text: string) => string | undefined,
): string | undefined {
  if (outcome !== 'failed') return undefined;
  const reasons = (failures.length > 0 ? failures.map(({ message }) => message) : [tail]).map(
    obstacleIn,
  );
  return reasons.every(Boolean) ? reasons[0] : undefined;
}

/** A report or a cache that a check writes says nothing about the code. */
export function mayBeByproduct(path: string): boolean {
  return isCache(path) || !isCode(path);
}

/** Finds the source file that a runner means, among paths below the first root. */
export function sourceFinder(paths: Set<string>, folder: string): SourceLocator['find'] {
  const found = new Map<string, string | undefined>();
  const find = (name: string): string | undefined => {
    if (posix.isAbsolute(name) || name.includes('node_modules/')) return undefined;
    // A Go file comes with the name of its package, whose end is its folder.
    const segments = name.split('/');
    const ends = name.endsWith('.go')
      ? segments.map((_, at) => segments.slice(at).join('/'))
      : [name];
    const exact = ends
      .flatMap((end) => [posix.join(folder, end), end])
      .find((path) => paths.has(path));
    if (exact) return exact;
    // The runner may have been started in one package of many.
    const alike = [...paths].filter((path) => path.endsWith(`/${name}`));
    return alike.length === 1 ? alike[0] : undefined;
  };
  return (written) => {
    const name = posix.normalize(written.replaceAll('\\', '/'));
    if (!found.has(name)) found.set(name, find(name));
    return found.get(name);
  };
}
