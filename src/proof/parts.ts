import type { FileReview } from '../changes/file-review';
import type { Review } from '../changes/review';
import type { Content } from '../exec/place';
import { encode } from '../text/encoding';
import { applyHunks, type Hunk } from '../text/hunks';
import { groupBy } from '../util/lists';
import { clipEnd } from '../util/text';
import { type FileState, modeOf } from '../workspace/workspace';
import type { HunkMark, HunkPlace, Proof } from './proof';

const MAX_QUOTE_CHARS = 1500;
const WITHOUT_HUNKS = 'file';

/** The least of a change that can be taken out: a hunk, a move, or a file without lines. */
export interface Part extends HunkPlace {
  file: FileReview;
  hunk: Hunk | undefined;
}

function hunkId(file: FileReview, index: number): string {
  const hunk = file.hunks[index];
  return hunk ? `${hunk.oldStart}.${file.hashOf(index).slice(0, 12)}` : WITHOUT_HUNKS;
}

/** Returns each of a proof's marks on this file, with the index of its hunk. */
export function marksOn(file: FileReview, proof: Proof | undefined): [number, HunkMark][] {
  const marks = proof?.hunks.filter(({ path }) => path === file.path) ?? [];
  const ids = marks.length > 0 ? file.decisions.map((_, index) => hunkId(file, index)) : [];
  return marks.flatMap((mark) => {
    const index = mark.id === WITHOUT_HUNKS ? 0 : ids.indexOf(mark.id);
    return index === -1 ? [] : [[index, mark]];
  });
}

export function placeOf({ path, line, id }: Part): HunkPlace {
  return { path, line, id };
}

export function diffOf({ file, hunk }: Part): string {
  if (!hunk) return file.view(0).notes.join(', ');
  const { removed, added } = file.hunkView(hunk);
  const lines = [...removed.map((line) => `-${line}`), ...added.map((line) => `+${line}`)];
  return clipEnd(lines.join('\n'), MAX_QUOTE_CHARS);
}

function partsOf(file: FileReview): Part[] {
  const { path, hunks, decisions, twin } = file;
  const whole: Part = { path, line: 1, id: WITHOUT_HUNKS, file, hunk: undefined };
  if (decisions.every((decision) => decision === 'rejected')) return [];
  const parts = hunks.flatMap((hunk, index) =>
    decisions[index] === 'rejected'
      ? []
      : { path, line: hunk.newStart + 1, id: hunkId(file, index), file, hunk },
  );
  return twin || hunks.length === 0 ? [whole, ...parts] : parts;
}

/** The state of a file that has this text, in the file's own encoding. */
export function stateWith({ change, format }: FileReview, text: string): FileState {
  return format
    ? { kind: 'file', bytes: encode(text, format), mode: modeOf(change.next) }
    : change.base;
}

/** The hunks of a review that are not rejected, any of which can be taken out. */
export class Parts {
  readonly byFile: Map<FileReview, Part[]>;

  constructor(
    readonly all: Part[],
    /** This content lies on top of the disk when nothing is taken out. */
    readonly whole: Content,
  ) {
    this.byFile = groupBy(all, ({ file }) => file);
  }

  static of(review: Review, whole: Content): Parts {
    return new Parts(review.listed.flatMap(partsOf), whole);
  }

  /** Returns the file's text with all of its parts in. */
  textOf(file: FileReview): string {
    const hunks = this.byFile.get(file)?.flatMap(({ hunk }) => hunk ?? []) ?? [];
    return applyHunks(file.before, file.after, hunks);
  }

  without(parts: Part[]): Content {
    const [content, out] = [new Map(this.whole), new Set(parts)];
    for (const file of new Set(parts.map((part) => part.file))) {
      const own = this.byFile.get(file) ?? [];
      const kept = own.flatMap((part) => (out.has(part) ? [] : (part.hunk ?? [])));
      const isGone = file.twin
        ? own.some((part) => out.has(part) && !part.hunk)
        : kept.length === 0;
      content.set(
        file.path,
        isGone ? file.change.base : stateWith(file, applyHunks(file.before, file.after, kept)),
      );
      if (isGone && file.twin) content.set(file.twin.path, file.twin.origin);
    }
    return content;
  }

  only(parts: Part[]): Content {
    const kept = new Set(parts);
    return this.without(this.all.filter((part) => !kept.has(part)));
  }
}
