import { realpathSync } from 'node:fs';
import * as vscode from 'vscode';
import { hasUnsavedChanges } from '../../changes/conflict';
import { Boundary } from '../../policy/boundary';
import { ifMissing } from '../../util/errors';
import { pruneEmptyFolders, readState, writeState } from '../../workspace/disk';
import { fromDiskPath, locate, pathOf } from '../../workspace/paths';
import {
  ABSENT,
  assertSize,
  type Change,
  type EntryKind,
  type FileState,
  notAFile,
  type Root,
  type Stat,
  type Workspace,
} from '../../workspace/workspace';
import { bufferState, editBuffer, writeUnderDocument } from './buffers';

export interface EditorRoot extends Root {
  uri: vscode.Uri;
}

const { fs } = vscode.workspace;

/** When each file was last saved, made, moved or deleted from this window. */
const savedAt = new Map<string, number>();
function noteSaved(...uris: vscode.Uri[]): void {
  for (const uri of uris) savedAt.set(uri.toString(), Date.now());
}
vscode.workspace.onWillSaveTextDocument(({ document }) => noteSaved(document.uri));
vscode.workspace.onDidSaveTextDocument(({ uri }) => noteSaved(uri));
vscode.workspace.onDidSaveNotebookDocument(({ uri }) => noteSaved(uri));
vscode.workspace.onDidCreateFiles(({ files }) => noteSaved(...files));
vscode.workspace.onDidDeleteFiles(({ files }) => noteSaved(...files));
vscode.workspace.onDidRenameFiles(({ files }) =>
  noteSaved(...files.flatMap(({ oldUri, newUri }) => [oldUri, newUri])),
);

function realPath(file: string): string {
  try {
    return realpathSync.native(file);
  } catch {
    return file;
  }
}

function kindOf(type: vscode.FileType): EntryKind {
  if (type & vscode.FileType.SymbolicLink) return 'link';
  return type & vscode.FileType.Directory ? 'folder' : 'file';
}

function rootsOf(folders: readonly vscode.WorkspaceFolder[]): EditorRoot[] {
  const names = folders.map(({ name }) => name.replace(/[\\/]/g, '-'));
  return folders.map(({ uri }, index) => {
    const name = names[index] ?? '';
    const isRepeat = names.indexOf(name) < index;
    return {
      name: isRepeat ? `${name}-${index + 1}` : name,
      uri,
      dir: uri.scheme === 'file' ? realPath(uri.fsPath) : undefined,
    };
  });
}

/**
 * Reaches the open folders through `workspace.fs`. Node adds modes and links where there is a disk.
 */
export class EditorWorkspace implements Workspace {
  readonly roots: EditorRoot[];

  constructor(
    folders: readonly vscode.WorkspaceFolder[] = vscode.workspace.workspaceFolders ?? [],
  ) {
    this.roots = rootsOf(folders);
  }

  /**
   * The boundary is read afresh, since .redlineignore and the workspace's trust may change at any
   * time.
   */
  boundary(): Promise<Boundary> {
    return Boundary.load(this, vscode.workspace.isTrusted);
  }

  uriOf(path: string): vscode.Uri {
    const { root, relative } = locate(this.roots, path);
    return vscode.Uri.joinPath((root as EditorRoot).uri, relative);
  }

  pathOf(uri: vscode.Uri): string | undefined {
    if (uri.scheme === 'file') return fromDiskPath(this.roots, realPath(uri.fsPath));
    for (const root of this.roots) {
      const prefix = root.uri.path.replace(/\/?$/, '/');
      const isInside =
        uri.scheme === root.uri.scheme &&
        uri.authority === root.uri.authority &&
        uri.path.startsWith(prefix);
      if (isInside) return pathOf(this.roots, { root, relative: uri.path.slice(prefix.length) });
    }
    return undefined;
  }

  async stat(path: string): Promise<Stat | undefined> {
    const stat = await Promise.resolve(fs.stat(this.uriOf(path))).catch(ifMissing);
    // A root may be opened through a link, and is a folder all the same.
    const isRoot = locate(this.roots, path).relative === '';
    return stat && { kind: isRoot ? 'folder' : kindOf(stat.type), modified: stat.mtime };
  }

  async list(folder: string): Promise<[string, EntryKind][]> {
    const entries = await fs.readDirectory(this.uriOf(folder));
    return entries.map(([name, type]) => [name, kindOf(type)]);
  }

  async read(path: string): Promise<FileState> {
    const saved = await this.readSaved(path);
    const document = this.documentOf(path);
    return document?.isDirty ? bufferState(document, saved, path) : saved;
  }

  async write(change: Change): Promise<void> {
    // The editor does not tell the bytes of an unsaved notebook, and its next save would undo the write.
    if (this.unsavedAmong(vscode.workspace.notebookDocuments).includes(change.path))
      throw hasUnsavedChanges(change.path);
    const document = this.documentOf(change.path);
    if (document?.isDirty) return editBuffer(document, change);
    const write = (): Promise<void> => this.writeSaved(change);
    return document && change.next.kind === 'file' ? writeUnderDocument(document, write) : write();
  }

  unsaved(): string[] {
    const { textDocuments, notebookDocuments } = vscode.workspace;
    return this.unsavedAmong([...textDocuments, ...notebookDocuments]);
  }

  savedSince(time: number): string[] {
    return [...savedAt].flatMap(
      ([uri, at]) => (at >= time && this.pathOf(vscode.Uri.parse(uri))) || [],
    );
  }

  encoding(path: string): string | undefined {
    const document = this.documentOf(path);
    return (
      document?.encoding ??
      vscode.workspace.getConfiguration('files', this.uriOf(path)).get('encoding')
    );
  }

  /** A file may be open under several names, through links. The unsaved one counts. */
  documentOf(path: string): vscode.TextDocument | undefined {
    const own = this.uriOf(path).toString();
    const { textDocuments } = vscode.workspace;
    return (
      textDocuments.find(({ uri, isDirty }) => isDirty && this.pathOf(uri) === path) ??
      textDocuments.find(({ uri }) => uri.toString() === own)
    );
  }

  private unsavedAmong(
    documents: readonly Pick<vscode.TextDocument, 'uri' | 'isDirty'>[],
  ): string[] {
    return documents.flatMap(({ uri, isDirty }) => (isDirty && this.pathOf(uri)) || []);
  }

  private async readSaved(path: string): Promise<FileState> {
    const uri = this.uriOf(path);
    const readBytes = async (): Promise<Buffer> => Buffer.from(await fs.readFile(uri));
    if (uri.scheme === 'file') return readState(uri.fsPath, path, readBytes);
    const stat = await Promise.resolve(fs.stat(uri)).catch(ifMissing);
    if (!stat) return ABSENT;
    if (stat.type & vscode.FileType.Directory) throw notAFile(path);
    assertSize(path, stat.size);
    return { kind: 'file', bytes: await readBytes() };
  }

  private async writeSaved({ path, next, emptyFolder }: Change): Promise<void> {
    const uri = this.uriOf(path);
    if (uri.scheme !== 'file') {
      return next.kind === 'file' ? fs.writeFile(uri, next.bytes) : fs.delete(uri);
    }
    await writeState(uri.fsPath, next, (bytes) => fs.writeFile(uri, bytes));
    noteSaved(uri);
    const { root } = locate(this.roots, path);
    if (next.kind === 'absent') {
      const kept = emptyFolder ? this.uriOf(emptyFolder) : (root as EditorRoot).uri;
      await pruneEmptyFolders(uri.fsPath, kept.fsPath);
    }
  }
}
