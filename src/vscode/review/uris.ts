import { posix } from 'node:path';
import * as vscode from 'vscode';

/** This scheme serves the halves of a side-by-side diff. */
export const SIDES_SCHEME = 'redline-proposal';
/** This scheme serves old and new lines in one document. */
export const INLINE_SCHEME = 'redline-review';

/** The editor would open anything named like a notebook as one, and these documents hold cells. */
const AS_TEXT = ' (cells).py';

export interface ReviewAddress {
  /** This is the review's key. */
  key: string;
  path: string;
  /** `earlier` is what was proposed when the user last looked. */
  side: 'base' | 'earlier' | 'proposed' | 'inline';
}

export function reviewUri({ key, path, side }: ReviewAddress): vscode.Uri {
  const scheme = side === 'inline' ? INLINE_SCHEME : SIDES_SCHEME;
  // A tab is named by the last part, which keeps the ending for the sake of its language.
  const title = side === 'inline' ? `/Proposal: ${posix.basename(path)}` : '';
  return vscode.Uri.from({
    scheme,
    authority: side,
    path: `/${path}${title}`.replace(/\.ipynb$/, `$&${AS_TEXT}`),
    query: key,
  });
}

export function addressOf(uri: vscode.Uri | undefined): ReviewAddress | undefined {
  if (uri?.scheme !== SIDES_SCHEME && uri?.scheme !== INLINE_SCHEME) return undefined;
  const path =
    uri.scheme === INLINE_SCHEME
      ? posix.dirname(uri.path)
      : uri.path.replace(`.ipynb${AS_TEXT}`, '.ipynb');
  return { key: uri.query, path: path.slice(1), side: uri.authority as ReviewAddress['side'] };
}

export function urisOfTab({ input }: vscode.Tab): vscode.Uri[] {
  if (input instanceof vscode.TabInputTextDiff) return [input.modified];
  if (input instanceof vscode.TabInputText) return [input.uri];
  // The class of a multi-file diff is not in the stable API.
  const { textDiffs = [] } = (input ?? {}) as { textDiffs?: vscode.TabInputTextDiff[] };
  return textDiffs.map(({ modified }) => modified);
}
