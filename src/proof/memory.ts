import type { TestRun, Trial } from './trial';

const MAX_KEPT_VERSIONS = 3;

/** What runs have shown of one version of the code, whatever its test files. */
export class Learnt {
  /** Holds the ids of the statements that each version of a group has reached. */
  readonly hits = new Map<string, Set<string>>();
  /** Holds, for each alteration, the versions of the groups that pass with it. */
  readonly passes = new Map<string, Set<string>>();
  /** Holds, for each alteration, a test that fails with it, and the version of that test's group. */
  readonly witnesses = new Map<string, { test: TestRun; version: string }>();
  /** These alterations do not build or load. */
  readonly unloaded = new Set<string>();
  /** These runs are known by their whole content. */
  readonly trials = new Map<string, Trial>();
}

/** Lets a later proof run only what may have changed. */
export class ProofMemory {
  private readonly byCode = new Map<string, Learnt>();

  get isEmpty(): boolean {
    return this.byCode.size === 0;
  }

  of(code: string): Learnt {
    const learnt = this.byCode.get(code) ?? new Learnt();
    this.byCode.delete(code);
    this.byCode.set(code, learnt);
    for (const oldest of [...this.byCode.keys()].slice(0, -MAX_KEPT_VERSIONS))
      this.byCode.delete(oldest);
    return learnt;
  }

  clear(): void {
    this.byCode.clear();
  }
}
