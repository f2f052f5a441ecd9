import type * as vscode from 'vscode';
import type { FileReview } from '../../changes/file-review';
import type { OpenReview } from './open-review';
import { addressOf, type ReviewAddress } from './uris';

/** What a document of ours shows. */
export interface ShownFile {
  open: OpenReview;
  file: FileReview;
  side: ReviewAddress['side'];
}

export type FindShown = (uri: vscode.Uri | undefined) => ShownFile | undefined;

export function shownAt(uri: vscode.Uri | undefined, reviews: OpenReview[]): ShownFile | undefined {
  const address = addressOf(uri);
  const open = reviews.find(({ review }) => review.key === address?.key);
  const named = address && open?.review.file(address.path);
  const file = named?.isMovedAway ? open?.review.file(named.twin?.path ?? '') : named;
  return address && open && file && { open, file, side: address.side };
}

/** What stands in a tab for a change that has no lines to show. */
export function placeholderOf(file: FileReview): string {
  const { kind, notes } = file.view(0);
  return `${file.path}: ${notes.join(', ') || `an empty file, ${kind === 'delete' ? 'deleted' : 'created'}`}\n`;
}
