import type { Chat } from '../chat/chat';
import { type Lines, markOf, overlap, rangesOf, Seen } from '../chat/seen';
import { findHunks } from '../text/hunks';
import { bareLines, toLf } from '../text/lines';
import { Problem } from '../util/errors';
import { contentHash, type FileState } from '../workspace/workspace';
import type { OpenFile } from './open-file';

type ReadVersion = Pick<OpenFile, 'path' | 'state'>;

/** What the model knows of files, and what it may therefore change. */
export interface Knowledge {
  /** `replaced` holds the texts that an edit would take out. */
  requireRead(file: OpenFile, replaced?: string[]): void;
  requireWhole(file: OpenFile, text: string): void;
  /**
   * Notes what the results that wait for a review will show, in place of what was expected before.
   */
  expect(marks: (Record<string, string> | undefined)[]): void;
  /** Returns, for the log, what the model knows of a file once the file has changed or moved. */
  after(
    file: ReadVersion & { text?: string },
    next: ReadVersion & { text?: string },
  ): Record<string, string> | undefined;
}

/** Lines that were unseen stay so, wherever the change has moved them. */
function unseenAfter(unseen: Lines[], before: string[], after: string[]): Lines[] {
  const numbers: number[] = [];
  let [old, shift] = [0, 0];
  const keepUntil = (end: number): void => {
    for (const [from, to] of overlap([[old, end]], unseen)) {
      for (let line = from; line < to; line++) numbers.push(line + shift);
    }
  };
  for (const { oldStart, oldEnd, newEnd } of findHunks(before, after)) {
    keepUntil(oldStart);
    [old, shift] = [oldEnd, newEnd - oldEnd];
  }
  keepUntil(before.length);
  return rangesOf(numbers);
}

export function knowledgeIn(chat: Chat): Knowledge {
  let expected = new Seen();
  const unseenIn = (path: string, state: FileState): Lines[] | undefined => {
    if (state.kind === 'absent') return [];
    const hash = contentHash(state);
    return expected.unseen(path, hash) ?? chat.ledger.seen.unseen(path, hash);
  };
  const wasShown = (text: string): boolean => {
    const lines = bareLines(text)
      .map((line) => line.trim())
      .filter(Boolean);
    return chat.events.some(
      (event) =>
        event.type === 'result' &&
        event.status !== 'invalid' &&
        lines.some((line) => event.text.includes(line)) &&
        !event.text.startsWith('Error:'),
    );
  };
  const requireRead: Knowledge['requireRead'] = ({ path, state, text }, replaced = []) => {
    if (state.kind === 'absent' || chat.ledger.seen.hasAnyOf(path) || expected.hasAnyOf(path))
      return;
    // A command or a search may have shown the text, and then an exact match leaves no doubt.
    const isKnown = (part: string): boolean =>
      part !== '' &&
      toLf(text).split(toLf(part)).length === 2 &&
      (chat.ledger.changedFiles.has(path) || wasShown(part));
    if (replaced.length > 0 && replaced.every(isKnown)) return;
    throw new Problem(
      `${path} exists, and you have not read it. Call read_file on it, then work out the edit from what it holds.`,
    );
  };
  return {
    expect(marks) {
      expected = new Seen();
      for (const mark of marks) expected.add(mark);
    },
    requireRead,
    requireWhole(file, text) {
      requireRead(file);
      const unseen = unseenIn(file.path, file.state);
      if (!unseen) {
        throw new Problem(
          `${file.path} has changed since you read it. Read it again, so that those changes are kept.`,
        );
      }
      const hunks = unseen.length > 0 ? findHunks(bareLines(file.text), bareLines(text)) : [];
      const [lost] = overlap(
        hunks
          .map(({ oldStart, oldEnd }): Lines => [oldStart, oldEnd])
          .filter(([start, end]) => start < end),
        unseen,
      );
      if (!lost) return;
      throw new Problem(
        `That would replace lines ${lost[0] + 1}-${lost[1]} of ${file.path}, which you have not seen in full. Edit only the part that changes, or read the rest first.`,
      );
    },
    after(file, next) {
      const unseen = unseenIn(file.path, file.state);
      const moved =
        unseen?.length && file.text !== undefined && next.text !== undefined
          ? unseenAfter(unseen, bareLines(file.text), bareLines(next.text))
          : unseen;
      return moved && { [next.path]: markOf(contentHash(next.state), moved) };
    },
  };
}

/** Serves for the model's own files, which it need not read before changing them. */
export const KNOWS_ALL: Knowledge = {
  expect() {},
  requireRead() {},
  requireWhole() {},
  after: () => undefined,
};
