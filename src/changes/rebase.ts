import { encode } from '../text/encoding';
import { mergeText } from '../text/merge';
import { Notebook } from '../text/notebook';
import {
  type Change,
  type FileState,
  modeOf,
  sameContent,
  sameState,
} from '../workspace/workspace';
import { asCells } from './cell-text';
import { sharedText } from './text-of';

/**
 * Returns the same change, made to the file as it is now. The result is contested if it undoes
 * newer work.
 */
export function rebase(change: Change, current: FileState, encoding: string | undefined): Change {
  const { base, next } = change;
  if (sameState(current, base)) return { ...change, base: current };

  const { contestedLines: _ofOldBase, ...moved } = { ...change, base: current };
  const keepsMode = modeOf(next) === undefined || modeOf(next) === modeOf(base);
  const mode = keepsMode ? modeOf(current) : modeOf(next);
  const withMode = (state: FileState): FileState =>
    state.kind === 'file' ? { ...state, mode } : state;
  if (sameContent(current, base) || sameContent(current, next)) {
    return { ...moved, next: withMode(next) };
  }
  if (current.kind === 'file' && sameContent(base, next)) {
    return { ...moved, next: withMode(current) };
  }

  const versions = [base, current, next];
  const shared = versions.every(({ kind }) => kind === 'file') && sharedText(versions, encoding);
  if (!shared) return { ...moved, contested: true };
  const cells = asCells(change.path, shared, 1);
  const { texts, format } = cells?.showsAll ? cells : shared;
  const [baseText = '', currentText = '', nextText = ''] = texts;
  const merged = mergeText(baseText, currentText, nextText);
  // Lines of a notebook's JSON are not those that its review shows, and may not merge into JSON.
  const isJson = cells?.showsAll === false;
  if (isJson && !Notebook.parse(merged.text)) return { ...moved, contested: true };
  return {
    ...moved,
    next: { kind: 'file', bytes: encode(merged.text, format), mode },
    contested: change.contested || merged.collided,
    ...(merged.collided && !change.contested && !isJson && { contestedLines: merged.lost }),
  };
}
