import { execFileSync } from 'node:child_process';
import { chmod, cp, rm } from 'node:fs/promises';
import { build } from 'esbuild';
import { AS_COMMON_JS, FOR_NODE } from './scripts/lib/bundling.mjs';
import { writeNotices } from './scripts/lib/notices.mjs';

const shared = {
  bundle: true,
  minify: true,
  metafile: true,
  legalComments: 'none',
  logLevel: 'warning',
  outdir: 'dist',
};

const commonJs = {
  ...shared,
  ...AS_COMMON_JS,
  entryPoints: {
    extension: 'src/vscode/launch.ts',
    editor: 'src/vscode/extension.ts',
    cli: 'src/cli/main.ts',
    'lazy/acp': 'src/util/lazy/acp.ts',
    'lazy/addresses': 'src/util/lazy/addresses.ts',
    'lazy/anthropic': 'src/util/lazy/anthropic.ts',
    'lazy/bash': 'src/util/lazy/bash.ts',
    'lazy/charsets': 'src/util/lazy/charsets.ts',
    'lazy/detector': 'src/util/lazy/detector.ts',
    'lazy/jsonc': 'src/util/lazy/jsonc.ts',
    'lazy/mcp': 'src/util/lazy/mcp.ts',
    'lazy/openai': 'src/util/lazy/openai.ts',
    'lazy/powershell': 'src/exec/shell/powershell-reader.ts',
    'lazy/prices': 'src/util/lazy/prices.ts',
    'lazy/processes': 'src/util/lazy/processes.ts',
    'lazy/proxy': 'src/util/lazy/proxy.ts',
    'lazy/search': 'src/util/lazy/search.ts',
    'lazy/toml': 'src/util/lazy/toml.ts',
    'lazy/xml': 'src/util/lazy/xml.ts',
    'lazy/yaml': 'src/util/lazy/yaml.ts',
    'lazy/markdown-worker': 'src/web/markdown-worker.ts',
    'lazy/hunks-worker': 'src/text/hunks-worker.ts',
  },
  outExtension: { '.js': '.cjs' },
  external: ['bullmq', 'ioredis', 'canvas'],
  sourcemap: true,
};

const locks = {
  ...commonJs,
  entryPoints: { 'lazy/locks': 'src/util/lazy/locks.ts' },
  alias: { 'require-addon': './scripts/lib/require-addon.cjs' },
};

// CommonJS, since Node's module loader takes longer to start than the launcher does.
const launcher = {
  ...commonJs,
  entryPoints: { redline: 'src/cli/launch.ts' },
  banner: { js: '#!/usr/bin/env node' },
};

const library = {
  ...shared,
  ...FOR_NODE,
  entryPoints: { index: 'src/index.ts' },
  format: 'esm',
  // Some of the bundled packages are CommonJS.
  banner: {
    js: [
      "import { createRequire as __createRequire } from 'node:module';",
      'const require = __createRequire(import.meta.url);',
    ].join('\n'),
  },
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
  [commonJs, locks, launcher, library, webview].map((options) => build(options)),
);
await chmod('dist/redline.cjs', 0o755);

const grammars = ['powershell', 'typescript', 'tsx', 'javascript', 'python', 'go', 'rust', 'java'];
for (const name of ['tree-sitter', ...grammars.map((grammar) => `tree-sitter-${grammar}`)]) {
  await cp(`node_modules/@vscode/tree-sitter-wasm/wasm/${name}.wasm`, `dist/wasm/${name}.wasm`);
}
await cp('node_modules/@vscode/tree-sitter-wasm/wasm/tree-sitter.js', 'dist/wasm/tree-sitter.cjs');

for (const system of ['darwin', 'linux', 'win32'].flatMap((os) => [`${os}-x64`, `${os}-arm64`])) {
  const prebuilt = `node_modules/fs-native-extensions/prebuilds/${system}/fs-native-extensions.node`;
  await cp(prebuilt, `dist/native/${system}.node`);
}

execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'tsconfig.types.json'], {
  stdio: 'inherit',
});
// Only the public surface is published.
for (const file of ['index.d.ts', 'library/coding-agent.d.ts', 'library/types.d.ts']) {
  await cp(`out/types/${file}`, `dist/types/${file}`);
}

const bundled = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
await writeNotices('dist/NOTICES.md', bundled);
