import { encode } from '../text/encoding';
import { withEndingsOf } from '../text/endings';
import { splitLines } from '../text/lines';
import { mergeText } from '../text/merge';
import { inSlices } from '../util/async';
import { newId } from '../util/hash';
import { Listeners } from '../util/listeners';
import type { BlobStore } from '../workspace/blobs';
import { type Change, modeOf, sameState, type Workspace } from '../workspace/workspace';
import { applyTick } from './apply-tick';
import { currentState } from './changeset';
import type { Decision } from './diff-view';
import { FileReview } from './file-review';
import { findMoves } from './moves';
import { rebase } from './rebase';
import { viewOf } from './text-of';
import type { Tick } from './tick';

/** No path means every file; no hunk means the whole file. */
export interface ReviewScope {
  path?: string;
  hunk?: number;
}

/** Changes under review. The chat card, the editor and the terminal all act on this one value. */
export class Review {
  readonly changed = new Listeners();
  /** The whole review has been answered. Every hunk may be decided before that. */
  isConcluded = false;
  /** These warnings concern no single file. */
  otherWarnings: string[] = [];
  /**
   * The key names the review for as long as it lasts, whereas a draft's `id` changes with its
   * content.
   */
  key: string;
  /** Holds what the agent had proposed for each file that the user rewrote. */
  readonly rewrites = new Map<string, Change>();

  /** Stores decisions, if they are to outlast the review. */
  store: (ticks: Tick[]) => void = () => {};
  private readonly indexes: Map<string, number>;
  private ticks: Tick[] = [];
  /**
   * Holds each file's rejected hunks that typing has changed, so that undoing the typing restores
   * the rejection.
   */
  private readonly typedOver = new Map<string, Set<string>>();
  /** Holds each change as it was proposed or rewritten, once it has been fitted to a newer file. */
  private readonly unfitted = new Map<string, Change>();

  private readonly bases = new Map<string, string[]>();

  private constructor(
    readonly id: string,
    readonly files: FileReview[],
    private readonly workspace: Workspace,
  ) {
    this.key = newId();
    this.indexes = new Map(files.map(({ path }, index) => [path, index]));
  }

  static async open(id: string, changes: Change[], workspace: Workspace): Promise<Review> {
    const twins = findMoves(changes);
    const files: FileReview[] = [];
    await inSlices(changes, async (change) => {
      const { path } = change;
      files.push(await FileReview.open(change, workspace.encoding(path), twins.get(path)));
    });
    return new Review(id, files, workspace);
  }

  file(path: string): FileReview | undefined {
    return this.files[this.indexes.get(path) ?? -1];
  }

  /** Lists the files as the user counts them: a move is one file, under its new path. */
  get listed(): FileReview[] {
    return this.files.filter(({ isMovedAway }) => !isMovedAway);
  }

  get warnings(): string[] {
    return [...this.files.flatMap((file) => file.warnings), ...this.otherWarnings];
  }

  get decisions(): Decision[][] {
    return this.files.map((file) => file.decisions);
  }

  /** Lists the files in which the user changed the same lines meanwhile. */
  get contested(): string[] {
    return this.files.filter(({ change }) => change.contested).map(({ path }) => path);
  }

  /** Lists the files whose proposal differs from the agent's, by the user's own typing. */
  get rewritten(): FileReview[] {
    return this.files.filter(({ path, change }) => {
      const original = this.rewrites.get(path);
      return original && !sameState(original.next, (this.unfitted.get(path) ?? change).next);
    });
  }

  /** Whether some of what the user typed in this file is in a rejected hunk. */
  dropsTyping({ path, hunks, decisions, after }: FileReview): boolean {
    const original = this.rewrites.get(path)?.next;
    const proposed =
      (original && viewOf(path, original, this.workspace.encoding(path))?.text) ?? '';
    return hunks.some(
      ({ newStart, newEnd }, index) =>
        decisions[index] === 'rejected' &&
        !proposed.includes(after.slice(newStart, newEnd).join('')),
    );
  }

  get isFitted(): boolean {
    return this.unfitted.size > 0;
  }

  get isDecided(): boolean {
    return !this.decisions.flat().includes('pending');
  }

  /** The halves of a move are decided together, so that a file cannot get lost between them. */
  decide(decision: Decision, { path, hunk }: ReviewScope = {}): void {
    const files = this.files.filter(
      (file) => path === undefined || path === file.path || path === file.twin?.path,
    );
    for (const file of files) this.typedOver.delete(file.path);
    this.tick(files.map((file) => file.tickOf(decision, file.twin ? undefined : hunk)));
  }

  /** Rejects each contested file whole, for when nobody is there to judge its other hunks. */
  leaveOutContested(): void {
    for (const path of this.contested) this.decide('rejected', { path });
  }

  /**
   * Call this before `recall`. `blobs` holds the earlier versions of files that the user has
   * changed since.
   */
  async loadBases(ticks: Tick[], blobs: BlobStore): Promise<void> {
    for (const { path, base, lines } of ticks) if (lines) await this.linesOf(path, base, blobs);
  }

  /** Restores the user's rewrite of a proposal, made when the file had the hash `base`. */
  async recallRewrite(path: string, base: string, text: string, blobs: BlobStore): Promise<void> {
    const [then, now] = [await this.linesOf(path, base, blobs), this.file(path)?.before ?? []];
    this.rewrite(path, then ? mergeText(then.join(''), now.join(''), text).text : text);
  }

  private async linesOf(
    path: string,
    base: string,
    blobs: BlobStore,
  ): Promise<string[] | undefined> {
    if (!this.bases.has(base) && this.file(path)?.baseHash !== base) {
      const bytes = await blobs.read(base);
      const text =
        bytes && viewOf(path, { kind: 'file', bytes }, this.workspace.encoding(path))?.text;
      if (text !== undefined) this.bases.set(base, splitLines(text));
    }
    return this.bases.get(base);
  }

  /** Applies decisions that were made earlier. */
  recall(ticks: Tick[]): void {
    for (const tick of ticks) {
      const file = this.file(tick.path);
      if (file) applyTick(file, tick, this.bases.get(tick.base));
    }
    // A move may have come about since one half was decided.
    for (const file of this.files) {
      const other = file.twin && this.file(file.twin.path);
      if (other && [...file.decisions, ...other.decisions].includes('rejected'))
        file.decisions.fill('rejected');
    }
    this.ticks = this.ticks.concat(ticks);
  }

  private tick(ticks: Tick[]): void {
    // Storing comes first, so that a decision that cannot be stored is not made.
    this.store(ticks);
    this.recall(ticks);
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

  /**
   * Answers the whole review. Accepting takes every hunk that is not rejected, and declining takes
   * none.
   */
  conclude(accept: boolean): void {
    this.isConcluded = true;
    if (accept) this.decideRest('accepted');
    else {
      this.replace('accepted', 'rejected');
      this.decideRest('rejected');
    }
  }

  /** After a failed write, an earlier acceptance must not carry over to the next attempt. */
  reopen(): void {
    this.isConcluded = false;
    this.replace('accepted', 'pending');
  }

  /** Fits the changes to the files as they are now. A hunk that collides is left out until it is ticked again. */
  async fit(): Promise<void> {
    for (const { path } of [...this.files]) {
      const current = await currentState(this.workspace, path);
      const old = this.file(path);
      if (!old || this.isConcluded || sameState(current, old.change.base)) continue;
      const proposed = this.unfitted.get(path) ?? old.change;
      this.unfitted.set(path, proposed);
      this.bases.set(old.baseHash, old.before);
      this.replaceFile(old, rebase(proposed, current, this.workspace.encoding(path)));
      // This keeps the halves of a move together.
      this.recall([]);
      this.changed.notify();
    }
  }

  private replaceFile(old: FileReview, change: Change): FileReview {
    const file = FileReview.openAtOnce(change, this.workspace.encoding(old.path), old.twin);
    for (const tick of this.ticks.filter(({ path }) => path === old.path))
      applyTick(file, tick, this.bases.get(tick.base));
    this.files[this.files.indexOf(old)] = file;
    file.warnings = old.warnings;
    return file;
  }

  /** Replaces a proposal with the user's own version, in the file's encoding and line endings. */
  rewrite(path: string, text: string): void {
    const old = this.file(path);
    if (!old?.format) return;
    const bytes = encode(withEndingsOf(old.after.join(''), text), old.format);
    const next = { kind: 'file' as const, bytes, mode: modeOf(old.change.next) };
    if (sameState(next, old.change.next)) return;
    if (!this.rewrites.has(path)) this.rewrites.set(path, old.change);
    this.unfitted.delete(path);
    const file = this.replaceFile(old, { ...old.change, next });
    // What the user has just typed is wanted, even where the agent's version was not.
    const known = new Set(old.hunks.map((_, index) => old.hashOf(index)));
    const typed = [...file.hunks.keys()].filter(
      (index) => file.decisions[index] === 'rejected' && !known.has(file.hashOf(index)),
    );
    const typedOver = this.typedOver.get(path) ?? new Set<string>();
    const undone = [...file.hunks.keys()].filter(
      (index) => !known.has(file.hashOf(index)) && typedOver.has(file.hashOf(index)),
    );
    const ticks = [
      ...typed
        .filter((index) => !undone.includes(index))
        .map((index) => file.tickOf('pending', index)),
      ...undone.map((index) => file.tickOf('rejected', index)),
    ];
    for (const index of old.hunks.keys())
      if (old.decisions[index] === 'rejected') typedOver.add(old.hashOf(index));
    this.typedOver.set(path, typedOver);
    if (file.twin && file.decisions.includes('rejected')) this.decide('pending', { path });
    else if (ticks.length > 0) this.tick(ticks);
    else this.changed.notify();
  }

  /** Returns the changes without their rejected hunks. */
  selection(): Change[] {
    return this.files
      .map((file) => ({ path: file.path, base: file.change.base, next: file.selected() }))
      .filter(({ base, next }) => !sameState(base, next));
  }
}
