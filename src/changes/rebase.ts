import { encode } from '../text/encoding';
import { mergeText } from '../text/merge';
import {
  type Change,
  type FileState,
  modeOf,
  sameContent,
  sameState,
} from '../workspace/workspace';
import { sharedText } from './text-of';

/** The same change, made to the file as it is now. It is contested if it undoes newer work. */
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
  const [baseText = '', currentText = '', nextText = ''] = shared.texts;
  const merged = mergeText(baseText, currentText, nextText);
  return {
    ...moved,
    next: { kind: 'file', bytes: encode(merged.text, shared.format), mode },
    contested: change.contested || merged.collided,
    ...(merged.collided && !change.contested && { contestedLines: merged.lost }),
  };
}
