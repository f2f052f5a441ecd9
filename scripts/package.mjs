import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { main, repository, runNode, step } from './lib/system.mjs';
import { layOut, TARGETS, thisTarget } from './lib/targets.mjs';

const RELATIVE_LINK = /(?<!!)\[([^\]]+)\]\((?!https?:|#)[^)]*\)/g;

await main(async () => {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { repository: { type: 'string' }, ref: { type: 'string', default: 'HEAD' } },
  });
  const [target = thisTarget()] = positionals;
  if (!Object.hasOwn(TARGETS, target))
    throw new Error(
      `There is no target ${target}. Choose from: ${Object.keys(TARGETS).join(', ')}.`,
    );
  const address = values.repository?.replace(/(\.git)?\/*$/, '');
  if (address !== undefined && !address.startsWith('https://'))
    throw new Error(
      "Give the repository's page, as in --repository https://github.com/OWNER/redline.",
    );

  step(`Building redline.vsix for ${target}`);
  await runNode(['esbuild.mjs']);
  const cwd = join(repository, 'out', 'vsix');
  await layOut(target, cwd);

  // With no address, a link to the manual could lead nowhere.
  for (const name of ['README.md', 'CHANGELOG.md']) {
    const text = await readFile(join(repository, name), 'utf8');
    await writeFile(join(cwd, name), address ? text : text.replace(RELATIVE_LINK, '$1'));
  }
  const manifest = JSON.parse(await readFile(join(cwd, 'package.json')));
  const links = address && { repository: { type: 'git', url: address }, homepage: address };
  await writeFile(
    join(cwd, 'package.json'),
    JSON.stringify({ ...manifest, ...links, files: ['**'] }, null, 2),
  );

  const { createVSIX } = await import('@vscode/vsce');
  await createVSIX({
    cwd,
    packagePath: join(repository, 'redline.vsix'),
    target,
    dependencies: false,
    allowMissingRepository: true,
    rewriteRelativeLinks: Boolean(address),
    baseContentUrl: address && `${address}/blob/${values.ref}`,
    baseImagesUrl: address && `${address}/raw/${values.ref}`,
  });
  if (!address)
    console.log(
      'To publish it, add --repository URL, which its page needs for the picture and the links.',
    );
});
