import { basename } from 'node:path/posix';
import { type Change, contentHash, type FileState } from '../workspace/workspace';

/** The other half of a move. */
export interface Twin {
  path: string;
  /** Whether the file was only moved, so that there are no lines to show. */
  isSame: boolean;
  /** This is the file's state at its old path. */
  origin: FileState;
}

const MIN_SHARED_LINES = 0.5;
const MAX_COMPARISONS = 10_000;
// Any two files of a project share such lines, so they are no sign of a move.
const BOILERPLATE =
  /^[\s\]{}()[;,]*$|^(import|from|use|using|package|#include)\b|^['"]use \w+['"]|\brequire\(/;

function linesOf(state: FileState): Set<string> {
  const text = state.kind === 'file' ? state.bytes.toString('latin1') : '';
  const lines = text.split('\n').map((line) => line.trim());
  return new Set(lines.filter((line) => !BOILERPLATE.test(line)));
}

function likeness(a: Set<string>, b: Set<string>): number {
  return [...a].filter((line) => b.has(line)).length / Math.max(a.size, b.size, 1);
}

/** Pairs deletions with creations: of the same content, else of similar content or the same name. */
export function findMoves(changes: Change[]): Map<string, Twin> {
  const twins = new Map<string, Twin>();
  const pair = ({ path: from, base: origin }: Change, to: string, isSame: boolean): void => {
    twins.set(from, { path: to, isSame, origin }).set(to, { path: from, isSame, origin });
  };
  const unpaired = (side: 'base' | 'next'): Change[] =>
    changes.filter((change) => change[side].kind === 'absent' && !twins.has(change.path));

  const byContent = new Map(unpaired('next').map((change) => [contentHash(change.base), change]));
  for (const { path, next } of byContent.size > 0 ? unpaired('base') : []) {
    const from = byContent.get(contentHash(next));
    if (from && !twins.has(from.path)) pair(from, path, true);
  }

  const deleted = unpaired('next');
  if (deleted.length === 0) return twins;
  const created = unpaired('base').map(({ path, next }) => ({ path, lines: linesOf(next) }));
  if (created.length === 0) return twins;
  const mayCompare = deleted.length * created.length <= MAX_COMPARISONS;
  for (const from of deleted) {
    const lines = linesOf(from.base);
    const [best] = created
      .filter(({ path }) => !twins.has(path))
      .map(({ path, lines: other }) => ({
        path,
        score:
          (mayCompare ? likeness(lines, other) : 0) +
          (basename(path) === basename(from.path) ? MIN_SHARED_LINES : 0),
      }))
      .sort((a, b) => b.score - a.score);
    if (best && best.score >= MIN_SHARED_LINES) pair(from, best.path, false);
  }
  return twins;
}
