import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

const COPIED = ['node_modules/@vscode/ripgrep', 'node_modules/@vscode/tree-sitter-wasm'];

const HEADING = `# Third-party notices

Redline bundles the packages below. It also carries ripgrep (MIT or Unlicense, by Andrew Gallant),
and tree-sitter with its grammars (MIT, by Max Brunsfeld and the grammars' authors).
`;

async function noticeOf(folder) {
  const { name, version, license } = JSON.parse(
    await readFile(join(folder, 'package.json'), 'utf8'),
  );
  const files = (await readdir(folder)).filter((file) => /^(licen[sc]e|notice)/i.test(file));
  const texts = await Promise.all(files.map((file) => readFile(join(folder, file), 'utf8')));
  return [
    `## ${name} ${version} (${license})`,
    ...texts.map((text) => `~~~\n${text.trim()}\n~~~`),
  ].join('\n\n');
}

/** Lists the licence of every package that one of the bundled files comes from. */
export async function writeNotices(file, bundledFiles) {
  const folders = bundledFiles.flatMap(
    (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
  );
  const notices = await Promise.all([...new Set([...folders, ...COPIED])].sort().map(noticeOf));
  await writeFile(file, `${HEADING}\n${notices.join('\n\n')}\n`);
}
