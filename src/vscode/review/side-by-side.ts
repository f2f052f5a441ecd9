import * as vscode from 'vscode';
import type { Review } from '../../changes/review';
import { toLf } from '../../text/lines';
import { reporting } from '../report';
import { addressOf, reviewUri, SIDES_SCHEME } from './uris';

/** Serves both halves of a diff from memory. Typing in the right half rewrites the proposal. */
export class SideBySide implements vscode.FileSystemProvider {
  private readonly fileChanged = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  readonly onDidChangeFile = this.fileChanged.event;

  constructor(private readonly find: (id: string) => Review | undefined) {}

  register(): vscode.Disposable[] {
    return [
      vscode.workspace.registerFileSystemProvider(SIDES_SCHEME, this, { isCaseSensitive: true }),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        const address = addressOf(document.uri);
        if (address?.side !== 'proposed' || contentChanges.length === 0) return;
        void reporting(() => this.find(address.id)?.rewrite(address.path, document.getText()));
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
    const address = addressOf(uri);
    const file = address && this.find(address.id)?.file(address.path);
    const lines = address?.side === 'base' ? file?.before : file?.after;
    // The mark makes the editor read UTF-8 whatever `files.encoding` says.
    return Buffer.from(`\ufeff${toLf(lines?.join('') ?? '')}`);
  }

  /** Saving has nothing to do: the proposal follows the text as it is typed. */
  writeFile(): void {}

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
