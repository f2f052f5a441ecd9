import * as vscode from 'vscode';
import type { FileReview } from '../../changes/file-review';
import { toLf } from '../../text/lines';
import { mergeText } from '../../text/merge';
import { reporting } from '../report';
import type { OpenReview } from './open-review';
import { type FindShown, placeholderOf, type ShownFile } from './shown';
import { addressOf, reviewUri, SIDES_SCHEME, urisOfTab } from './uris';

/** What the editor was last given of a document. */
interface Served {
  text: string;
  /**
   * This is the real file's text at that time. The user may change the file while they type in the
   * proposal.
   */
  base: string;
  version: number;
  /** The document has typing that is not saved. */
  isEdited?: boolean;
}

function textOf({ open, file, side }: ShownFile): string {
  if (!file.format) return side === 'proposed' ? placeholderOf(file) : '';
  if (side === 'earlier') return toLf(open.sinceLastLook?.changed.get(file.path)?.text ?? '');
  return toLf((side === 'base' ? file.before : file.after).join(''));
}

function sidesOf(
  { review: { key } }: OpenReview,
  file: FileReview,
  left: 'base' | 'earlier',
): [vscode.Uri, vscode.Uri] {
  const from = left === 'base' && file.twin ? file.twin.path : file.path;
  return [
    reviewUri({ key, path: from, side: left }),
    reviewUri({ key, path: file.path, side: 'proposed' }),
  ];
}

/** Serves both halves of a diff from memory. Typing in the right half rewrites the proposal. */
export class SideBySide implements vscode.FileSystemProvider {
  private readonly fileChanged = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  readonly onDidChangeFile = this.fileChanged.event;
  private readonly served = new Map<string, Served>();

  constructor(private readonly find: FindShown) {}

  register(): vscode.Disposable[] {
    return [
      vscode.workspace.registerFileSystemProvider(SIDES_SCHEME, this, { isCaseSensitive: true }),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        const served = this.served.get(document.uri.toString());
        if (!served || addressOf(document.uri)?.side !== 'proposed' || contentChanges.length === 0)
          return;
        // The editor has only reloaded the document.
        if (!served.isEdited && document.getText() === served.text) return;
        served.isEdited = true;
        this.rewrite(document.uri, document.getText(), served.base);
      }),
      // Don't Save takes the typing back.
      vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
        const open = vscode.window.tabGroups.all.flatMap(({ tabs }) =>
          tabs.flatMap(urisOfTab).map(String),
        );
        for (const uri of closed.flatMap(urisOfTab)) {
          const served = this.served.get(uri.toString());
          if (!served?.isEdited || open.includes(uri.toString())) continue;
          served.isEdited = false;
          this.rewrite(uri, served.text, served.base);
        }
      }),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => {
        if (!this.find(uri)) this.served.delete(uri.toString());
      }),
    ];
  }

  async open(open: OpenReview, file: FileReview, selection?: vscode.Range): Promise<void> {
    const title = `${file.path.split('/').at(-1)} (proposed, editable)`;
    await vscode.commands.executeCommand('vscode.diff', ...sidesOf(open, file, 'base'), title, {
      selection,
    });
  }

  /** Opens the files in the editor's multi-file diff, with generated files last. */
  async openAll(open: OpenReview, left: 'base' | 'earlier'): Promise<void> {
    const files = open.files
      .filter(({ path }) => left === 'base' || open.sinceLastLook?.changed.has(path))
      .sort((a, b) => Number(a.isGenerated) - Number(b.isGenerated));
    const resources = files.map((file) => {
      const [before, after] = sidesOf(open, file, left);
      const isNew = left === 'base' && file.change.base.kind === 'absent' && !file.twin;
      // A deleted file keeps its empty right half, which says what has been decided.
      return [after, isNew ? undefined : before, after];
    });
    const title = left === 'base' ? 'Proposed changes' : 'Since you last looked';
    await vscode.commands.executeCommand('vscode.changes', title, resources);
  }

  /** Has the editor reload each document that has changed, unless the user is typing in it. */
  refresh(): void {
    for (const [name, served] of this.served) {
      const uri = vscode.Uri.parse(name);
      const shown = this.find(uri);
      // While the user types on the right, a newer left half would show their own change as undone.
      const typedIn = this.served.get(`${uri.with({ authority: 'proposed' })}`)?.isEdited;
      if (!shown || typedIn || textOf(shown) === served.text) continue;
      served.version++;
      this.fileChanged.fire([{ type: vscode.FileChangeType.Changed, uri }]);
    }
  }

  stat(uri: vscode.Uri): vscode.FileStat {
    const file = this.find(uri)?.file;
    const isEditable =
      addressOf(uri)?.side === 'proposed' &&
      (!file || (file.format && file.change.next.kind === 'file'));
    const permissions = isEditable ? undefined : vscode.FilePermission.Readonly;
    const mtime = this.served.get(uri.toString())?.version ?? 0;
    return { type: vscode.FileType.File, ctime: 0, mtime, size: 0, permissions };
  }

  readFile(uri: vscode.Uri): Uint8Array {
    const [known, shown] = [this.served.get(uri.toString()), this.find(uri)];
    const served = known?.isEdited
      ? known
      : {
          text: shown ? textOf(shown) : '',
          base: toLf(shown?.file.before.join('') ?? ''),
          version: known?.version ?? 0,
        };
    this.served.set(uri.toString(), served);
    // The byte order mark makes the editor read UTF-8 whatever `files.encoding` says.
    return Buffer.from(`\ufeff${served.text}`);
  }

  /** Saving writes nothing, since the proposal has followed the text as it was typed. */
  writeFile(uri: vscode.Uri): void {
    const served = this.served.get(uri.toString());
    const document = vscode.workspace.textDocuments.find((one) => `${one.uri}` === `${uri}`);
    if (served && document) Object.assign(served, { text: document.getText(), isEdited: false });
  }

  private rewrite(uri: vscode.Uri, text: string, base: string): void {
    const { open, file } = this.find(uri) ?? {};
    if (!open || !file) return;
    const now = toLf(file.before.join(''));
    void reporting(() =>
      open.review.rewrite(file.path, now === base ? text : mergeText(base, now, toLf(text)).text),
    );
  }

  watch(): vscode.Disposable {
    return vscode.Disposable.from();
  }

  readDirectory(): [] {
    return [];
  }

  createDirectory(): void {}

  delete(uri: vscode.Uri): never {
    throw vscode.FileSystemError.NoPermissions(uri);
  }

  rename(uri: vscode.Uri): never {
    throw vscode.FileSystemError.NoPermissions(uri);
  }
}
