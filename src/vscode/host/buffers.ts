import * as vscode from 'vscode';
import { hasUnsavedChanges, Overtaken } from '../../changes/conflict';
import { sharedText, textOf } from '../../changes/text-of';
import { encode, isKnownEncoding, type TextFormat, UTF8 } from '../../text/encoding';
import { withEndingsOf } from '../../text/endings';
import { findHunks } from '../../text/hunks';
import { splitLines, toLf } from '../../text/lines';
import { deferred, within } from '../../util/async';
import { assertSize, type Change, type FileState, modeOf } from '../../workspace/workspace';

const RELOAD_WAIT_MS = 1500;

/** The bytes that an unsaved buffer stands for. The editor unifies line endings; this does not. */
export function bufferState(
  document: vscode.TextDocument,
  saved: FileState,
  path: string,
): FileState {
  const onDisk = textOf(saved, document.encoding);
  const encoding = isKnownEncoding(document.encoding) ? document.encoding : UTF8.encoding;
  const format: TextFormat =
    onDisk?.format.encoding === encoding
      ? onDisk.format
      : { encoding, bom: onDisk?.format.bom ?? UTF8.bom };
  const text = onDisk?.text ? withEndingsOf(onDisk.text, document.getText()) : document.getText();
  const bytes = encode(text, format);
  assertSize(path, bytes.length);
  return { kind: 'file', bytes, mode: modeOf(saved) };
}

/** Edits an unsaved buffer as one undo step. Saving would write typing that nobody reviewed. */
export async function editBuffer(
  document: vscode.TextDocument,
  { path, base, next }: Change,
): Promise<void> {
  const shared = next.kind === 'file' ? sharedText([base, next], document.encoding) : undefined;
  if (!shared) throw hasUnsavedChanges(path);
  const [before = [], after = []] = shared.texts.map((text) => splitLines(toLf(text)));
  if (toLf(document.getText()) !== before.join('')) throw new Overtaken();

  const edit = new vscode.WorkspaceEdit();
  for (const { oldStart, oldEnd, newStart, newEnd } of findHunks(before, after)) {
    const range = document.validateRange(new vscode.Range(oldStart, 0, oldEnd, 0));
    edit.replace(document.uri, range, after.slice(newStart, newEnd).join(''));
  }
  // The editor refuses the edit if a key was pressed since the text was compared.
  if (!(await vscode.workspace.applyEdit(edit))) throw new Overtaken();
}

export async function untilChanged(document: vscode.TextDocument): Promise<void> {
  const changed = deferred();
  const listener = vscode.workspace.onDidChangeTextDocument((event) => {
    if (event.document === document) changed.resolve();
  });
  await within(RELOAD_WAIT_MS, changed.promise);
  listener.dispose();
}

/**
 * Writes under a saved, open document, and waits for the editor to load the result, which it does
 * as one undo step. Going through `save()` would run formatters and unify line endings.
 */
export async function writeUnderDocument(
  document: vscode.TextDocument,
  write: () => Promise<void>,
): Promise<void> {
  const { version } = document;
  await write();
  const isShown = vscode.window.visibleTextEditors.some((editor) => editor.document === document);
  if (isShown && document.version === version) await untilChanged(document);
}
