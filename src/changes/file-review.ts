import { encode, type TextFormat } from '../text/encoding';
import { applyHunks, findHunks, type Hunk } from '../text/hunks';
import { findHunksAside } from '../text/hunks-aside';
import { splitLines, toLf, withoutEnding } from '../text/lines';
import { sha256 } from '../util/hash';
import { clipEnd } from '../util/text';
import { isGenerated } from '../workspace/file-kinds';
import { type Change, contentHash, type FileState, modeOf } from '../workspace/workspace';
import { asCells, cellNotes } from './cell-text';
import type { Decision, FileDiff, HunkView } from './diff-view';
import type { Twin } from './moves';
import { sharedText } from './text-of';
import type { Tick } from './tick';

const CONTEXT_LINES = 2;
const HEAD_LINES = 5;
const MAX_SHOWN_LINES = 300;
const MAX_SHOWN_LINE_CHARS = 2000;

type Sides = Pick<FileReview, 'format' | 'before' | 'after'> & { notes?: string[] };

const NO_TEXT: Sides = { format: undefined, before: [], after: [] };

/** A moved file is compared with what it was, so only its new path has lines to show. */
function sidesOf({ path, base, next }: Change, encoding: string | undefined, twin?: Twin): Sides {
  if (twin && (twin.isSame || next.kind === 'absent')) return NO_TEXT;
  const shared =
    (twin && sharedText([twin.origin, next], encoding)) ?? sharedText([base, next], encoding);
  if (!shared) return NO_TEXT;
  const cells = asCells(path, shared);
  // If only outputs or metadata change, the JSON is all there is to show.
  const shown = cells && cells.texts[0] !== cells.texts[1] ? cells : undefined;
  const { texts, format } = shown ?? shared;
  const [before = [], after = []] = texts.map(splitLines);
  return { format, before, after, notes: shown && cellNotes(shown) };
}

/** One change, cut into hunks that are decided one by one. */
export class FileReview {
  readonly before: string[];
  readonly after: string[];
  /**
   * Each hunk has one decision. A change with no lines to show, such as a binary one, has just one.
   */
  readonly decisions: Decision[];
  /** The format is undefined unless both sides are text in one encoding. */
  readonly format: TextFormat | undefined;

  /** The warnings cover only the hunks that are not rejected. */
  warnings: string[] = [];

  private readonly hashes: { base?: string; next?: string } = {};

  private constructor(
    readonly change: Change,
    private readonly sides: Sides,
    readonly hunks: Hunk[],
    readonly twin?: Twin,
  ) {
    this.format = sides.format;
    this.before = sides.before;
    this.after = sides.after;
    this.decisions = Array.from({ length: Math.max(1, hunks.length) }, (_, index) =>
      this.isInConflict(index) ? 'rejected' : 'pending',
    );
  }

  static async open(
    change: Change,
    encoding: string | undefined,
    twin?: Twin,
  ): Promise<FileReview> {
    const sides = sidesOf(change, encoding, twin);
    return new FileReview(change, sides, await findHunksAside(sides.before, sides.after), twin);
  }

  /**
   * Opens the review synchronously, since the user's typing must be in it before their next click.
   */
  static openAtOnce(change: Change, encoding: string | undefined, twin?: Twin): FileReview {
    const changedTwin = twin && { ...twin, isSame: false };
    const sides = sidesOf(change, encoding, changedTwin);
    return new FileReview(change, sides, findHunks(sides.before, sides.after), changedTwin);
  }

  get path(): string {
    return this.change.path;
  }

  /** Whether this is the old path of a move, which is shown and decided with the new path. */
  get isMovedAway(): boolean {
    return this.twin !== undefined && this.change.next.kind === 'absent';
  }

  get isGenerated(): boolean {
    const lines = this.after.length > 0 ? this.after : this.before;
    return isGenerated(
      this.path,
      lines.slice(0, HEAD_LINES).join('').slice(0, MAX_SHOWN_LINE_CHARS),
    );
  }

  /** Whether the hunk would undo what the user has changed meanwhile. */
  isInConflict(index: number): boolean {
    const { contested = false, contestedLines } = this.change;
    const hunk = this.hunks[index];
    if (!contested || !contestedLines || !hunk) return contested;
    return contestedLines.some(([start, end]) => hunk.oldStart <= end && start <= hunk.oldEnd);
  }

  /** Returns the file with every hunk applied that is not rejected. */
  selected(): FileState {
    const { base, next } = this.change;
    if (!this.decisions.includes('rejected')) return next;
    const kept = this.hunks.filter((_, index) => this.decisions[index] !== 'rejected');
    if (kept.length === 0 || !this.format) return base;
    const bytes = encode(applyHunks(this.before, this.after, kept), this.format);
    return { kind: 'file', bytes, mode: modeOf(next) };
  }

  get baseHash(): string {
    this.hashes.base ??= contentHash(this.change.base);
    return this.hashes.base;
  }

  /** Hashes what is proposed in one hunk or, without an index, in the whole file. */
  hashOf(index: number | undefined): string {
    const hunk = this.hunks[index ?? -1];
    if (!hunk) {
      this.hashes.next ??= contentHash(this.change.next);
      return this.hashes.next;
    }
    const removed = this.before.slice(hunk.oldStart, hunk.oldEnd);
    return sha256(JSON.stringify([removed, this.after.slice(hunk.newStart, hunk.newEnd)]));
  }

  tickOf(decision: Decision, index: number | undefined): Tick {
    const hunk = this.hunks[index ?? -1];
    const lines: Tick['lines'] = hunk && [hunk.oldStart, hunk.oldEnd];
    return { path: this.path, decision, base: this.baseHash, proposed: this.hashOf(index), lines };
  }

  hunkView(hunk: Hunk, maxLines = Number.POSITIVE_INFINITY): HunkView {
    const show = (lines: string[], start: number, end: number): string[] =>
      lines.slice(Math.max(0, start), Math.min(end, start + maxLines)).map(withoutEnding);
    return {
      oldLine: hunk.oldStart + 1,
      newLine: hunk.newStart + 1,
      above: show(this.before, hunk.oldStart - CONTEXT_LINES, hunk.oldStart),
      removed: show(this.before, hunk.oldStart, hunk.oldEnd),
      added: show(this.after, hunk.newStart, hunk.newEnd),
      below: show(this.before, hunk.oldEnd, hunk.oldEnd + CONTEXT_LINES),
    };
  }

  view(maxLines = MAX_SHOWN_LINES): FileDiff {
    const { base, next } = this.change;
    const totals = { added: 0, removed: 0 };
    const hunks: HunkView[] = [];
    let shown = 0;
    this.hunks.forEach((hunk, index) => {
      totals.added += hunk.newEnd - hunk.newStart;
      totals.removed += hunk.oldEnd - hunk.oldStart;
      if (shown >= maxLines) return;
      const view = this.withOwnContext(this.hunkView(hunk, maxLines), index);
      shown += view.added.length + view.removed.length;
      hunks.push(Number.isFinite(maxLines) ? withClippedLines(view) : view);
    });
    const kind = base.kind === 'absent' ? 'create' : next.kind === 'absent' ? 'delete' : 'modify';
    const hiddenLines = totals.added + totals.removed - shown;
    const twin = this.twin && { twin: this.twin.path };
    return { path: this.path, kind, notes: this.notes(), ...twin, ...totals, hunks, hiddenLines };
  }

  /** Trims a hunk's context, since close hunks would otherwise show each other's lines. */
  private withOwnContext(view: HunkView, index: number): HunkView {
    const [previous, hunk, following] = [index - 1, index, index + 1].map((at) => this.hunks[at]);
    if (!hunk) return view;
    const freeAbove = previous ? hunk.oldStart - previous.oldEnd - CONTEXT_LINES : CONTEXT_LINES;
    const freeBelow = following ? following.oldStart - hunk.oldEnd : CONTEXT_LINES;
    const above = freeAbove > 0 ? view.above.slice(-freeAbove) : [];
    return { ...view, above, below: view.below.slice(0, freeBelow) };
  }

  private notes(): string[] {
    const { base, next } = this.change;
    if (this.twin)
      return [
        `moved ${next.kind === 'absent' ? 'to' : 'from'} ${this.twin.path}${this.twin.isSame ? '' : ', and changed'}`,
        ...(this.sides.notes ?? []),
      ];
    const notes = [...(this.sides.notes ?? [])];
    if (next.kind === 'link') {
      notes.push(`link to ${next.target}`);
    } else if (base.kind === 'link') {
      notes.push('link');
    } else if (!this.format) {
      notes.push('binary or re-encoded');
    } else if (this.hunks.length > 0 && toLf(this.before.join('')) === toLf(this.after.join(''))) {
      notes.push('line endings only');
    }
    if (this.change.replacesAll) notes.push('replaces the whole file');
    const [oldMode, newMode] = [modeOf(base), modeOf(next)];
    if (oldMode !== undefined && newMode !== undefined && oldMode !== newMode) {
      notes.push(`mode ${oldMode.toString(8)} to ${newMode.toString(8)}`);
    }
    return notes;
  }
}

function withClippedLines(view: HunkView): HunkView {
  const clip = (lines: string[]): string[] =>
    lines.map((line) => clipEnd(line, MAX_SHOWN_LINE_CHARS));
  const { above, removed, added, below } = view;
  return {
    ...view,
    above: clip(above),
    removed: clip(removed),
    added: clip(added),
    below: clip(below),
  };
}
