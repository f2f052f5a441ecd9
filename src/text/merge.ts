import { findHunks } from './hunks';
import { splitLines } from './lines';

interface Replacement {
  start: number;
  end: number;
  text: string;
  /** The replacement takes up these lines in the changed text. */
  lines: [start: number, end: number];
}

export interface Merged {
  /** Where the two sides collide, this holds the proposal's lines. */
  text: string;
  collided: boolean;
  /**
   * These lines of `current` lost to the proposal. This is undefined if the collision has no single
   * place.
   */
  lost: Replacement['lines'][] | undefined;
}

function replacements(base: string[], text: string): Replacement[] {
  const lines = splitLines(text);
  return findHunks(base, lines).map((hunk) => ({
    start: hunk.oldStart,
    end: hunk.oldEnd,
    text: lines.slice(hunk.newStart, hunk.newEnd).join(''),
    lines: [hunk.newStart, hunk.newEnd],
  }));
}

function overlap(a: Replacement, b: Replacement): boolean {
  const sameInsertionPoint = a.start === b.start && a.end === b.end;
  return sameInsertionPoint || (a.start < b.end && b.start < a.end);
}

/**
 * Merges three ways, by lines. Changes to neighbouring lines merge, and changes to the same line
 * collide.
 */
export function mergeText(base: string, current: string, proposed: string): Merged {
  const lines = splitLines(base);
  const ours = replacements(lines, proposed);
  const lost: Replacement['lines'][] = [];
  const theirs = replacements(lines, current).filter((change) => {
    const rival = ours.find((other) => overlap(change, other));
    if (!rival) return true;
    if (rival.start !== change.start || rival.end !== change.end || rival.text !== change.text)
      lost.push(change.lines);
    return false;
  });

  let text = '';
  let position = 0;
  let endsOpen = false;
  let isRunOn = false;
  for (const change of [...ours, ...theirs].sort((a, b) => a.start - b.start || a.end - b.end)) {
    // One side dropped the final newline and the other added lines after it.
    isRunOn ||= endsOpen;
    text += lines.slice(position, change.start).join('') + change.text;
    endsOpen = /[^\r\n]/.test(change.text.slice(-1));
    position = change.end;
  }
  return {
    text: text + lines.slice(position).join(''),
    collided: isRunOn || lost.length > 0,
    lost: isRunOn ? undefined : lost,
  };
}
