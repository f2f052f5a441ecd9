import * as vscode from 'vscode';

/** The side-by-side diff's two halves. */
export const SIDES_SCHEME = 'redline-proposal';
/** Old and new lines in one document. */
export const INLINE_SCHEME = 'redline-review';

export interface ReviewAddress {
  id: string;
  path: string;
  side: 'base' | 'proposed' | 'inline';
}

export function reviewUri({ id, path, side }: ReviewAddress): vscode.Uri {
  const scheme = side === 'inline' ? INLINE_SCHEME : SIDES_SCHEME;
  return vscode.Uri.from({ scheme, authority: side, path: `/${path}`, query: id });
}

export function addressOf(uri: vscode.Uri | undefined): ReviewAddress | undefined {
  if (uri?.scheme !== SIDES_SCHEME && uri?.scheme !== INLINE_SCHEME) return undefined;
  return { id: uri.query, path: uri.path.slice(1), side: uri.authority as ReviewAddress['side'] };
}

export function uriOfTab({ input }: vscode.Tab): vscode.Uri | undefined {
  if (input instanceof vscode.TabInputTextDiff) return input.modified;
  return input instanceof vscode.TabInputText ? input.uri : undefined;
}
