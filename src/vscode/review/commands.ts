import * as vscode from 'vscode';
import type { Decision } from '../../changes/diff-view';
import type { FileReview } from '../../changes/file-review';
import { command } from '../report';
import type { ReviewEditors } from './editors';
import { inlineLayout } from './inline-layout';

interface SourcePosition {
  file: FileReview;
  hunk: number;
}

/** The commands behind the lenses, the title bar and the keys. */
export function reviewCommands(editors: ReviewEditors): vscode.Disposable[] {
  const { inline } = editors;

  const atCursor = (): (SourcePosition & { isAbove: boolean }) | undefined => {
    const editor = vscode.window.activeTextEditor;
    const file = inline.fileOf(editor?.document.uri);
    if (!editor || !file) return undefined;
    const last = inlineLayout(file).hunks.findLastIndex(
      ({ line }) => line <= editor.selection.active.line,
    );
    return { file, hunk: Math.max(0, last), isAbove: last === -1 };
  };

  const move = async (by: 1 | -1, onlyPending = false): Promise<void> => {
    const review = editors.current()?.review;
    if (!review) return;
    const places = review.files.flatMap((file) => file.hunks.map((_, hunk) => ({ file, hunk })));
    const from = atCursor();
    const index = places.findIndex(({ file, hunk }) => file === from?.file && hunk === from.hunk);
    const start = from?.isAbove && by === 1 ? index : index + by;
    const next = [...places.slice(start), ...places.slice(0, start)].find(
      ({ file, hunk }) => !onlyPending || file.decisions[hunk] === 'pending',
    );
    if (next) await inline.show(review.id, next.file, next.hunk, {});
  };

  const decide = (decision: Decision) => async (uri?: vscode.Uri, clicked?: number) => {
    const open = editors.current();
    const place = clicked === undefined ? atCursor() : { file: inline.fileOf(uri), hunk: clicked };
    if (!open || !place?.file) return;
    open.review.decide(decision, { path: place.file.path, hunk: place.hunk });
    if (open.review.isDecided) return open.finish(true);
    if (clicked !== undefined) return;
    await inline.untilCurrent(open.review.id, place.file);
    await move(1, true);
  };

  return [
    command('acceptHunk', decide('accepted')),
    command('rejectHunk', decide('rejected')),
    command('reopenHunk', decide('pending')),
    command('acceptAll', () => editors.current()?.finish(true)),
    command('rejectAll', () => editors.current()?.finish(false)),
    command('nextHunk', () => move(1)),
    command('previousHunk', () => move(-1)),
    command('openDiff', async () => {
      const review = editors.current()?.review;
      const file = atCursor()?.file ?? review?.files[0];
      if (review && file) await editors.sideBySide.open(review.id, file.path);
    }),
  ];
}
