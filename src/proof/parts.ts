import type { FileReview } from '../changes/file-review';
import type { Review } from '../changes/review';
import { withoutRemarks } from '../code/remarks';
import type { Content } from '../exec/place';
import { encode } from '../text/encoding';
import { applyHunks, type Hunk } from '../text/hunks';
import { clipEnd } from '../util/text';
import { isDocument } from '../workspace/file-kinds';
import { type FileState, modeOf } from '../workspace/workspace';
import type { HunkMark, HunkPlace, Proof } from './proof';
import { declaresTests, inlineTestsIn, servesTests } from './test-files';

const MAX_QUOTE_CHARS = 1500;
const WHOLE_FILE = 'file';

/** `aside` needs no run: comments, documents, and files that tools write. */
type PartRole = 'code' | 'test' | 'support' | 'aside';

/** The least of a change that can be taken out: a hunk, a move, or a file without lines. */
export interface Part extends HunkPlace {
  role: PartRole;
  file: FileReview;
  hunk: Hunk | undefined;
}

function hunkId(file: FileReview, index: number): string {
  const hunk = file.hunks[index];
  return hunk ? `${hunk.oldStart}.${file.hashOf(index).slice(0, 12)}` : WHOLE_FILE;
}

/** Returns each of a proof's marks on this file, with the index of its hunk. */
export function marksOn(file: FileReview, proof: Proof | undefined): [number, HunkMark][] {
  const marks = proof?.hunks.filter(({ path }) => path === file.path) ?? [];
  const ids = marks.length > 0 ? file.decisions.map((_, index) => hunkId(file, index)) : [];
  return marks.flatMap((mark) => {
    const index = mark.id === WHOLE_FILE ? 0 : ids.indexOf(mark.id);
    return index === -1 ? [] : [[index, mark]];
  });
}

export function placeOf({ path, line, id }: Part): HunkPlace {
  return { path, line, id };
}

export function quoteOf({ file, hunk }: Part): string {
  if (!hunk) return file.view(0).notes.join(', ');
  const { removed, added } = file.hunkView(hunk);
  const lines = [...removed.map((line) => `-${line}`), ...added.map((line) => `+${line}`)];
  return clipEnd(lines.join('\n'), MAX_QUOTE_CHARS);
}

export function isOfTests({ path, before, after }: FileReview): boolean {
  return servesTests(path, (after.length > 0 ? after : before).join(''));
}

/** Says why a whole file gets no mark. */
function reasonToLeave(file: FileReview): string | undefined {
  const { path, change, twin, after } = file;
  if (!isOfTests(file)) {
    if (isDocument(path)) return 'It is a document.';
    return file.isGenerated ? 'A tool writes it.' : undefined;
  }
  if (change.next.kind === 'absent') return 'It belongs to the tests, and is deleted.';
  if (twin?.isSame) return 'It is a test that has only moved.';
  return declaresTests(path, after.join('')) ? undefined : 'It serves the tests, and has none.';
}

/** Code and its first tests may be added in one piece. */
function cutAtTests(file: FileReview, hunk: Hunk, start: number): Hunk[] {
  if (start <= hunk.newStart || start >= hunk.newEnd || inlineTestsIn(file.path, file.before))
    return [hunk];
  return [
    { ...hunk, newEnd: start },
    { ...hunk, oldStart: hunk.oldEnd, newStart: start },
  ];
}

async function partsOf(file: FileReview): Promise<Part[]> {
  const { path, before, after, decisions, change } = file;
  const reason = reasonToLeave(file);
  const ofFile: PartRole = isOfTests(file)
    ? reason
      ? 'support'
      : 'test'
    : reason
      ? 'aside'
      : 'code';
  const asWhole: Part = { path, line: 1, id: WHOLE_FILE, role: ofFile, file, hunk: undefined };
  if (file.hunks.length === 0) return [asWhole];

  const [start = -1, end = -1] = (ofFile === 'code' && inlineTestsIn(path, after)) || [];
  const parts = file.hunks.flatMap((whole, index) =>
    (decisions[index] === 'rejected' ? [] : cutAtTests(file, whole, start)).map((hunk) => {
      // The blank line above a new module goes with it.
      const first = after.slice(hunk.newStart, hunk.newEnd).findIndex((line) => line.trim());
      const isTest = hunk.newStart + Math.max(0, first) >= start && hunk.newStart < end;
      const role = isTest ? 'test' : ofFile;
      return { path, line: hunk.newStart + 1, id: hunkId(file, index), role, file, hunk };
    }),
  );
  const isEdit = (file.twin || change.base.kind === 'file') && change.next.kind === 'file';
  const codeWithout = (part?: Part): Promise<string | undefined> => {
    const hunks = parts.flatMap((other) => (other === part ? [] : other.hunk));
    return withoutRemarks(path, applyHunks(before, after, hunks));
  };
  const code = isEdit && !reason ? await codeWithout() : undefined;
  if (code !== undefined) {
    for (const part of parts) if ((await codeWithout(part)) === code) part.role = 'aside';
  }
  return file.twin ? [asWhole, ...parts] : parts;
}

/** The hunks of a review that are not rejected, any of which can be taken out. */
export class Parts {
  private constructor(
    readonly all: Part[],
    /** This content lies on top of the disk when nothing is taken out. */
    readonly whole: Content,
  ) {}

  static async of(review: Review, whole: Content): Promise<Parts> {
    const all: Part[] = [];
    for (const file of review.listed) {
      const isChosen = file.decisions.some((decision) => decision !== 'rejected');
      if (isChosen) all.push(...(await partsOf(file)));
    }
    return new Parts(all, whole);
  }

  withRole(...roles: PartRole[]): Part[] {
    return this.all.filter(({ role }) => roles.includes(role));
  }

  /** Lists each file whose tests are added or changed. */
  get testFiles(): FileReview[] {
    return [...new Set(this.withRole('test').map(({ file }) => file))];
  }

  get leftOut(): Proof['leftOut'] {
    const marked = new Set(this.withRole('code', 'test').map(({ file }) => file));
    const others = new Set(this.all.flatMap(({ file }) => (marked.has(file) ? [] : file)));
    return [...others].map((file) => ({
      path: file.path,
      reason: reasonToLeave(file) ?? 'Only its comments or its layout change.',
    }));
  }

  without(parts: Part[]): Content {
    const [content, out] = [new Map(this.whole), new Set(parts)];
    for (const file of new Set(parts.map((part) => part.file))) {
      const kept = this.all.flatMap((part) =>
        part.file === file && !out.has(part) ? (part.hunk ?? []) : [],
      );
      const isGone = file.twin
        ? parts.some((part) => part.file === file && !part.hunk)
        : kept.length === 0;
      content.set(file.path, isGone ? file.change.base : stateWith(file, kept));
      if (isGone && file.twin) content.set(file.twin.path, file.twin.origin);
    }
    return content;
  }

  only(parts: Part[]): Content {
    return this.without(this.all.filter((part) => !parts.includes(part)));
  }
}

function stateWith({ change, format, before, after }: FileReview, hunks: Hunk[]): FileState {
  if (!format) return change.base;
  const bytes = encode(applyHunks(before, after, hunks), format);
  return { kind: 'file', bytes, mode: modeOf(change.next) };
}
