import * as vscode from 'vscode';
import type { Review } from '../../changes/review';
import { toLf } from '../../text/lines';
import { reporting } from '../report';
import { addressOf, reviewUri, SIDES_SCHEME, uriOfTab } from './uris';

/** Serves both halves of a diff from memory. Typing in the right half rewrites the proposal. */
export class SideBySide implements vscode.FileSystemProvider {
  private readonly fileChanged = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  readonly onDidChangeFile = this.fileChanged.event;

  /** For each proposal with unsaved typing, its text before that. */
  private readonly saved = new Map<string, string>();

  constructor(private readonly find: (id: string) => Review | undefined) {}

  register(): vscode.Disposable[] {
    return [
      vscode.workspace.registerFileSystemProvider(SIDES_SCHEME, this, { isCaseSensitive: true }),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        const address = addressOf(document.uri);
        if (address?.side !== 'proposed' || contentChanges.length === 0) return;
        const key = document.uri.toString();
        if (!this.saved.has(key)) this.saved.set(key, this.textAt(document.uri));
        this.rewrite(document.uri, document.getText());
      }),
      // Don't Save takes the typing back.
      vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
        const open = vscode.window.tabGroups.all.flatMap(({ tabs }) =>
          tabs.map((tab) => String(uriOfTab(tab))),
        );
        for (const uri of closed.flatMap((tab) => uriOfTab(tab) ?? [])) {
          const text = this.saved.get(uri.toString());
          if (text === undefined || open.includes(uri.toString())) continue;
          this.saved.delete(uri.toString());
          this.rewrite(uri, text);
        }
      }),
    ];
  }

  async open(id: string, path: string, selection?: vscode.Range): Promise<void> {
    const [base, proposed] = [
      reviewUri({ id, path, side: 'base' }),
      reviewUri({ id, path, side: 'proposed' }),
    ];
    const title = `${path.split('/').at(-1)} (proposed, editable)`;
    await vscode.commands.executeCommand('vscode.diff', base, proposed, title, { selection });
  }

  stat(uri: vscode.Uri): vscode.FileStat {
    const address = addressOf(uri);
    const file = address && this.find(address.id)?.file(address.path);
    const isEditable =
      address?.side === 'proposed' && (!file || (file.format && file.change.next.kind === 'file'));
    const permissions = isEditable ? undefined : vscode.FilePermission.Readonly;
    return { type: vscode.FileType.File, ctime: 0, mtime: 0, size: 0, permissions };
  }

  readFile(uri: vscode.Uri): Uint8Array {
    // The mark makes the editor read UTF-8 whatever `files.encoding` says.
    return Buffer.from(`\ufeff${this.saved.get(uri.toString()) ?? this.textAt(uri)}`);
  }

  /** The proposal has followed the text as it was typed. */
  writeFile(uri: vscode.Uri): void {
    this.saved.delete(uri.toString());
  }

  private textAt(uri: vscode.Uri): string {
    const address = addressOf(uri);
    const file = address && this.find(address.id)?.file(address.path);
    return toLf((address?.side === 'base' ? file?.before : file?.after)?.join('') ?? '');
  }

  private rewrite(uri: vscode.Uri, text: string): void {
    const address = addressOf(uri);
    void reporting(() => address && this.find(address.id)?.rewrite(address.path, text));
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
