import * as vscode from 'vscode';
import type { Decision } from '../../changes/diff-view';
import type { FileReview } from '../../changes/file-review';
import { Problem } from '../../util/errors';
import { command } from '../report';
import type { ReviewEditors } from './editors';
import type { Clicked } from './inline';
import type { OpenReview } from './open-review';
import { hunkAbove } from './positions';

// The second click of a double click would land on the lens that has taken the first one's place.
const DOUBLE_CLICK_MS = 500;

interface Position {
  open: OpenReview;
  file: FileReview;
  hunk: number;
}

/** The commands behind the lenses, the title bar and the keys. */
export function reviewCommands(editors: ReviewEditors): vscode.Disposable[] {
  let finishedByClickAt = 0;

  const atCursor = (): (Position & { isAbove: boolean }) | undefined => {
    const editor = vscode.window.activeTextEditor;
    const shown = editors.find(editor?.document.uri);
    if (!editor || !shown) return undefined;
    const last = hunkAbove(shown, editor.selection.active.line);
    return { ...shown, hunk: Math.max(0, last), isAbove: last === -1 };
  };

  const atLens = ({ uri, id, hunk }: Clicked): Position | undefined => {
    const shown = editors.find(uri);
    const isMeant =
      shown?.open.review.id === id && Date.now() - finishedByClickAt > DOUBLE_CLICK_MS;
    return isMeant ? { ...shown, hunk } : undefined;
  };

  /**
   * Moves to the next undecided hunk, in any file. Once all are decided, it moves to the next hunk.
   */
  const move = async (by: 1 | -1, from = atCursor(), isFromOutside = false): Promise<void> => {
    const open = from?.open ?? editors.current;
    if (!open) return;
    const places = open.files.flatMap((file) => file.decisions.map((_, hunk) => ({ file, hunk })));
    if (by === -1) places.reverse();
    const index = places.findIndex(({ file, hunk }) => file === from?.file && hunk === from.hunk);
    // From the chat, the hunk that is on show has not been visited yet.
    const start = from && (isFromOutside || (from.isAbove && by === 1)) ? index : index + 1;
    const ahead = [...places.slice(start), ...places.slice(0, start)];
    const next = ahead.find(({ file, hunk }) => file.decisions[hunk] === 'pending') ?? ahead[0];
    if (next) await editors.inline.show(open, next.file, next.hunk, {});
  };

  const decide = (decision: Decision) => async (clicked?: Clicked | vscode.Uri) => {
    const lens = clicked instanceof vscode.Uri ? undefined : clicked;
    const place = lens ? atLens(lens) : atCursor();
    if (!place) return;
    const { open, file, hunk } = place;
    open.review.decide(decision, { path: file.path, hunk });
    if (open.review.isDecided) {
      if (lens) finishedByClickAt = Date.now();
      return open.finish(true);
    }
    if (!lens && decision !== 'pending') await move(1, { ...place, isAbove: false });
  };

  /** A row of the Changes view gives its path. Otherwise the file in the active tab is meant. */
  const decideFile = (decision: Decision) => async (row?: unknown) => {
    const isRow = typeof row === 'string';
    const shown = isRow ? undefined : editors.find(vscode.window.activeTextEditor?.document.uri);
    const open = isRow ? editors.ofChat : shown?.open;
    const file = isRow ? open?.review.file(row) : shown?.file;
    if (!open || !file) throw new Problem("Open the file's proposal first.");
    open.review.decide(decision, { path: file.path });
    if (open.review.isDecided) return open.finish(true);
    if (!isRow) await move(1, { open, file, hunk: 0, isAbove: false });
  };

  return [
    command('acceptFile', decideFile('accepted')),
    command('rejectFile', decideFile('rejected')),
    command('acceptHunk', decide('accepted')),
    command('rejectHunk', decide('rejected')),
    command('reopenHunk', decide('pending')),
    command('acceptAll', (uri?: vscode.Uri) =>
      (editors.find(uri)?.open ?? editors.current)?.finish(true),
    ),
    command('rejectAll', (uri?: vscode.Uri) =>
      (editors.find(uri)?.open ?? editors.current)?.finish(false),
    ),
    command('sendComments', () => editors.current?.sendComments()),
    command('nextHunk', (from?: unknown) => move(1, undefined, from === 'outside')),
    command('previousHunk', () => move(-1)),
    command(
      'openAll',
      () => editors.current && editors.sideBySide.openAll(editors.current, 'base'),
    ),
    command('openDiff', async () => {
      const open = editors.current;
      const file = atCursor()?.file ?? open?.files[0];
      if (open && file) await editors.sideBySide.open(open, file);
    }),
  ];
}
