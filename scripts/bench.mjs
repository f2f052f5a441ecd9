import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import { program } from './lib/programs.mjs';
import { cache, main, run, runNode, step, which } from './lib/system.mjs';

const RIVALS = {
  '@mariozechner/pi-coding-agent': '0.73.1',
  '@openai/codex': '0.177.3',
  '@stryker-mutator/core': '9.6.1',
  '@stryker-mutator/mocha-runner': '9.6.1',
  mocha: '11',
};
const PARTS = ['agents', 'cache', 'core', 'drafts', 'proof', 'hook', 'editor'];

async function installRivals() {
  const folder = join(cache, 'rivals');
  if (Object.keys(RIVALS).every((name) => existsSync(join(folder, 'node_modules', name))))
    return folder;
  step('Installing pi, Codex and Stryker, outside the project');
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, 'package.json'), JSON.stringify({ dependencies: RIVALS }));
  await run(which('npm'), ['install', '--ignore-scripts'], { cwd: folder });
  return folder;
}

await main(async () => {
  if (process.platform !== 'linux') {
    throw new Error('The benchmark reads /proc, so it needs Linux.');
  }
  const named = PARTS.filter((part) => process.argv.includes(part));
  const bwrap = await program('bwrap');
  process.env.PATH += `${delimiter}${dirname(bwrap)}`;
  if (process.argv.includes('--rivals')) process.env.REDLINE_BENCH_RIVALS = await installRivals();
  await runNode(['scripts/package.mjs'], { stdio: 'ignore' });

  for (const part of named.length > 0 ? named : PARTS) {
    step(`Measuring: ${part}`);
    const script = ['--expose-gc', '--import=tsx', `test/bench/${part}.ts`];
    // These get a network of their own, which has only loopback.
    if (['agents', 'cache', 'proof'].includes(part)) {
      await run(bwrap, ['--dev-bind', '/', '/', '--unshare-net', process.execPath, ...script]);
    } else {
      await runNode(script);
    }
  }
});
