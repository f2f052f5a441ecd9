import type { Observer } from '../../exec/run';
import type { Environment } from '../../util/environment';
import type { Definition } from '../definition';
import type { Runner, Selection } from '../runners/runner';
import { collectJUnit, collectReports, readPrinted } from './collect';
import { installHooks, NO_CACHES } from './hooks';
import type { RunnerReport } from './report';

const plain = (name: string): string => name.replace(/[^\p{L}\d]/gu, '');

/** Follows one run of a check, and gathers what its runners report. */
export class RunObserver implements Observer {
  private reports = new Map<Runner, RunnerReport[]>();
  private junit: RunnerReport[] = [];

  constructor(
    private readonly definition: Pick<Definition, 'runners' | 'kind' | 'hasUnread'>,
    private readonly selection?: Selection,
  ) {}

  before(folder: string, given: Environment): Environment {
    const { runners, kind = 'tests', hasUnread } = this.definition;
    const env = { ...given, ...NO_CACHES };
    // The tests of an unread runner may start one of ours as a sample, which must not be counted.
    const isFollowed = runners.size > 0 || (kind === 'tests' && !hasUnread);
    return isFollowed ? installHooks(folder, env, [...runners], this.selection) : env;
  }

  async after(folder: string, trees: string[], startedAt: number): Promise<void> {
    const { runners, kind = 'tests', hasUnread } = this.definition;
    this.reports = await collectReports(folder);
    const own = [...runners].flatMap(({ junit }) => junit ?? []);
    const takesAny = hasUnread || (kind === 'tests' && runners.size + this.reports.size === 0);
    if (!takesAny && own.length === 0) return;
    const isWanted = (path: string): boolean => takesAny || own.some((paths) => paths.test(path));
    // A runner that has reported to us may have written JUnit XML for its project too.
    const tests = [...this.reports.values()].flat().flatMap((report) => report.tests);
    const known = new Set(tests.map(({ name }) => plain(name)));
    this.junit = (await collectJUnit(trees, startedAt, isWanted)).filter(
      (report) => !report.tests.some(({ name }) => known.has(plain(name))),
    );
  }

  /** The console is read only for a runner that the check starts, and that has left no report. */
  reportsWith(console: { text: string; isCut: boolean }): RunnerReport[] {
    const unreported = [...this.definition.runners].filter(
      (runner) => runner.readText && !this.reports.has(runner),
    );
    const printed = unreported.map(
      (runner): RunnerReport => ({
        ...readPrinted(runner, console.text),
        runner,
        ending: console.isCut ? 'cut' : undefined,
      }),
    );
    const hooked = [...this.reports].flatMap(([runner, own]) =>
      own.map((report) => ({ ...report, runner })),
    );
    return [...hooked, ...this.junit, ...printed];
  }
}
