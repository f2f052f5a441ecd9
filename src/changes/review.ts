import { setImmediate } from 'node:timers/promises';
import { encode } from '../text/encoding';
import { withEndingsOf } from '../text/endings';
import { Listeners } from '../util/listeners';
import {
  type Change,
  contentHash,
  modeOf,
  sameState,
  type Workspace,
} from '../workspace/workspace';
import type { Decision } from './diff-view';
import { FileReview } from './file-review';

/** No path means every file; no hunk means the whole file. */
export interface ReviewScope {
  path?: string;
  hunk?: number;
}

/** Pairs each deletion with the creation of the same content. */
function findMoves(changes: Change[]): Map<string, string> {
  const deleted = new Map<string, string>();
  for (const { path, base, next } of changes) {
    if (next.kind === 'absent') deleted.set(contentHash(base), path);
  }
  const twins = new Map<string, string>();
  for (const { path, base, next } of changes) {
    const from = base.kind === 'absent' && deleted.size > 0 && deleted.get(contentHash(next));
    if (from && !twins.has(from)) twins.set(from, path).set(path, from);
  }
  return twins;
}

/** Changes under review. The chat card, the editor and the terminal all act on this one value. */
export class Review {
  readonly changed = new Listeners();
  readonly warnings: string[] = [];
  /** For each file that the user rewrote, what the agent had proposed. */
  readonly rewrites = new Map<string, Change>();

  private constructor(
    readonly id: string,
    readonly files: FileReview[],
    private readonly workspace: Workspace,
  ) {}

  static async open(id: string, changes: Change[], workspace: Workspace): Promise<Review> {
    const twins = findMoves(changes);
    const files: FileReview[] = [];
    for (const change of changes) {
      const { path } = change;
      // Each file gets a turn of the event loop.
      await setImmediate();
      files.push(await FileReview.open(change, workspace.encoding(path), twins.get(path)));
    }
    return new Review(id, files, workspace);
  }

  file(path: string): FileReview | undefined {
    return this.files.find((file) => file.path === path);
  }

  get decisions(): Decision[][] {
    return this.files.map((file) => file.decisions);
  }

  /** The files in which the user changed the same lines meanwhile. */
  get contested(): string[] {
    return this.files.filter(({ change }) => change.contested).map(({ path }) => path);
  }

  get isDecided(): boolean {
    return !this.decisions.flat().includes('pending');
  }

  /** The halves of a move are decided together, so that a file cannot get lost between them. */
  decide(decision: Decision, { path, hunk }: ReviewScope = {}): void {
    for (const file of this.files) {
      if (path !== undefined && path !== file.path && path !== file.twin) continue;
      if (hunk === undefined) file.decisions.fill(decision);
      else file.decisions.fill(decision, hunk, hunk + 1);
    }
    this.changed.notify();
  }

  decideRest(decision: Decision): void {
    this.replace('pending', decision);
  }

  private replace(from: Decision, decision: Decision): void {
    for (const decisions of this.decisions) {
      decisions.forEach((old, index) => {
        if (old === from) decisions[index] = decision;
      });
    }
    this.changed.notify();
  }

  /** The answer to the whole review. Yes takes every hunk that is not rejected; no takes none. */
  conclude(accept: boolean): void {
    if (accept) this.decideRest('accepted');
    else this.decide('rejected');
  }

  /** After a failed write, an earlier yes must not carry over to the next attempt. */
  reopen(): void {
    this.replace('accepted', 'pending');
  }

  /** Replaces a proposal with the user's own version, in the file's encoding and line endings. */
  rewrite(path: string, text: string): void {
    const old = this.file(path);
    if (!old?.format) return;
    const bytes = encode(withEndingsOf(old.after.join(''), text), old.format);
    const next = { kind: 'file' as const, bytes, mode: modeOf(old.change.next) };
    if (sameState(next, old.change.next)) return;
    if (!this.rewrites.has(path)) this.rewrites.set(path, old.change);
    const file = FileReview.openAtOnce({ ...old.change, next }, this.workspace.encoding(path));
    carryDecisions(old, file);
    this.files[this.files.indexOf(old)] = file;
    this.changed.notify();
  }

  /** Keeps what the user decided about the hunks that an earlier review shares with this one. */
  continueFrom(earlier: Review): void {
    for (const file of this.files) {
      const old = earlier.file(file.path);
      if (old && !old.change.contested === !file.change.contested) carryDecisions(old, file);
    }
  }

  /** Everything that is not rejected. */
  selection(): Change[] {
    return this.files
      .map((file) => ({ path: file.path, base: file.change.base, next: file.selected() }))
      .filter(({ base, next }) => !sameState(base, next));
  }
}

function carryDecisions(from: FileReview, to: FileReview): void {
  const earlier = new Map<string, Decision[]>();
  from.decisions.forEach((decision, index) => {
    const key = from.hunkKey(index);
    earlier.set(key, [...(earlier.get(key) ?? []), decision]);
  });
  to.decisions.forEach((decision, index) => {
    to.decisions[index] = earlier.get(to.hunkKey(index))?.shift() ?? decision;
  });
}
