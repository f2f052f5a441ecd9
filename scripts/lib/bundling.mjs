import { readFile } from 'node:fs/promises';

/** Importing `process` reads its title, which ends Node on Windows in a console that has none. */
const globalProcess = {
  name: 'global-process',
  setup(build) {
    const namespace = 'global-process';
    build.onResolve({ filter: /^(node:)?process$/ }, ({ kind }) =>
      kind === 'import-statement' ? { path: 'process', namespace } : undefined,
    );
    const contents =
      'export default process; export const { execArgv, execPath, hrtime, platform } = process;';
    build.onLoad({ filter: /./, namespace }, () => ({ contents }));
  },
};

/** What esbuild needs to bundle Redline's source for Node. */
export const FOR_NODE = {
  plugins: [globalProcess],
  bundle: true,
  platform: 'node',
  target: 'node20',
  // jsonc-parser's main file hides its imports from bundlers.
  alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
};

/** Imports `vscode` once. Otherwise each file gets its own copy of that large object, which is slow. */
const oneVscode = {
  name: 'one-vscode',
  setup(build) {
    const namespace = 'one-vscode';
    build.onResolve({ filter: /^vscode$/ }, (request) =>
      request.namespace === namespace ? { external: true } : { path: 'vscode', namespace },
    );
    build.onLoad({ filter: /./, namespace }, () => ({ contents: "export * from 'vscode';" }));
  },
};

const escaped = (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** esbuild leaves regular expressions unescaped, and one wide character doubles a script's size in V8. */
const onlyAscii = {
  name: 'only-ascii',
  setup(build) {
    build.onLoad({ filter: /\.ts$/ }, async ({ path }) => ({
      contents: (await readFile(path, 'utf8')).replace(/[\u0080-\uffff]/g, escaped),
      loader: 'ts',
    }));
  },
};

export const AS_COMMON_JS = {
  ...FOR_NODE,
  plugins: [globalProcess, oneVscode, onlyAscii],
  format: 'cjs',
  define: { 'import.meta.dirname': '__dirname' },
  // A script that starts from a code cache cannot import.
  supported: { 'dynamic-import': false },
};
