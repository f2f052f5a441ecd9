import { execFileSync } from 'node:child_process';
import { chmod, cp, rm } from 'node:fs/promises';
import { build } from 'esbuild';
import { writeNotices } from './scripts/lib/notices.mjs';

const shared = {
  bundle: true,
  minify: true,
  metafile: true,
  legalComments: 'none',
  logLevel: 'warning',
};
// jsonc-parser's main file hides its imports from bundlers.
const forNode = {
  ...shared,
  platform: 'node',
  target: 'node20',
  alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
};

const extension = {
  ...forNode,
  entryPoints: ['src/vscode/extension.ts'],
  outfile: 'dist/extension.cjs',
  format: 'cjs',
  sourcemap: true,
  external: ['vscode'],
  define: { 'import.meta.dirname': '__dirname' },
};

const cliAndLibrary = {
  ...forNode,
  entryPoints: { cli: 'src/cli/main.ts', index: 'src/index.ts' },
  external: ['bullmq', 'ioredis'],
  outdir: 'dist',
  format: 'esm',
  splitting: true,
  chunkNames: 'chunks/[name]-[hash]',
  banner: {
    js: [
      '#!/usr/bin/env node',
      "import { createRequire as __createRequire } from 'node:module';",
      'const require = __createRequire(import.meta.url);',
    ].join('\n'),
  },
};

const lazy = {
  ...forNode,
  entryPoints: ['charsets', 'mcp', 'yaml'].map((name) => `src/lazy/${name}.ts`),
  outdir: 'dist/lazy',
  outExtension: { '.js': '.cjs' },
  format: 'cjs',
};

const webview = {
  ...shared,
  entryPoints: { chat: 'src/webview/main.tsx', style: 'src/webview/styles/index.css' },
  outdir: 'dist/webview',
  target: 'es2022',
  loader: { '.ttf': 'file' },
};

await rm('dist', { recursive: true, force: true });
const results = await Promise.all(
  [extension, cliAndLibrary, lazy, webview].map((options) => build(options)),
);
await chmod('dist/cli.js', 0o755);

const grammars = [
  'bash',
  'powershell',
  'typescript',
  'tsx',
  'javascript',
  'python',
  'go',
  'rust',
  'java',
];
for (const name of ['tree-sitter', ...grammars.map((grammar) => `tree-sitter-${grammar}`)]) {
  await cp(`node_modules/@vscode/tree-sitter-wasm/wasm/${name}.wasm`, `dist/wasm/${name}.wasm`);
}
await cp('node_modules/@vscode/tree-sitter-wasm/wasm/tree-sitter.js', 'dist/wasm/tree-sitter.cjs');

execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'tsconfig.types.json'], {
  stdio: 'inherit',
});
// Only the public surface is published.
for (const file of ['index.d.ts', 'library/coding-agent.d.ts', 'library/types.d.ts'])
  await cp(`out/types/${file}`, `dist/types/${file}`);

const bundled = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
await writeNotices('dist/NOTICES.md', bundled);
