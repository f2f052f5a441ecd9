import * as vscode from 'vscode';

/** A file system with no disk behind it, as remote repositories have. */
export function registerMemoryFs(scheme, initial) {
  const files = new Map(
    Object.entries(initial).map(([path, text]) => [`/${path}`, Buffer.from(text)]),
  );
  const children = (uri) => {
    const prefix = uri.path.replace(/\/?$/, '/');
    const inside = [...files.keys()].filter((path) => path.startsWith(prefix));
    return inside.map((path) => path.slice(prefix.length).split('/'));
  };
  const registration = vscode.workspace.registerFileSystemProvider(scheme, {
    onDidChangeFile: new vscode.EventEmitter().event,
    watch: () => vscode.Disposable.from(),
    stat(uri) {
      const bytes = files.get(uri.path);
      if (!bytes && children(uri).length === 0) throw vscode.FileSystemError.FileNotFound(uri);
      return {
        type: bytes ? vscode.FileType.File : vscode.FileType.Directory,
        ctime: 0,
        mtime: 0,
        size: bytes?.length ?? 0,
      };
    },
    readDirectory: (uri) => [
      ...new Map(
        children(uri).map(([name, ...rest]) => [
          name,
          rest.length ? vscode.FileType.Directory : vscode.FileType.File,
        ]),
      ),
    ],
    createDirectory() {},
    readFile: (uri) => files.get(uri.path),
    writeFile: (uri, bytes) => void files.set(uri.path, Buffer.from(bytes)),
    delete: (uri) => void files.delete(uri.path),
    rename() {},
  });
  return {
    files,
    registration,
    folder: { name: scheme, index: 0, uri: vscode.Uri.parse(`${scheme}:/`) },
  };
}
