import { delimiter, dirname } from 'node:path';
import { startOllamaWith } from './lib/model-servers.mjs';
import { fetchModel } from './lib/models.mjs';
import { program } from './lib/programs.mjs';
import { main, runNode } from './lib/system.mjs';

// Runs the evaluation tasks on the best local model that can be had.
await main(async () => {
  await runNode(['esbuild.mjs']);
  if (process.platform === 'linux') {
    process.env.PATH += `${delimiter}${dirname(await program('bwrap'))}`;
  }
  const { baseUrl, model, stop } = await startOllamaWith(await fetchModel());
  const flags = [
    '--base-url',
    baseUrl,
    '--model',
    model,
    '--temperature',
    '0',
    '--out',
    'out/eval',
  ];
  await runNode([
    'dist/redline.cjs',
    'eval',
    'test/eval',
    ...flags,
    ...process.argv.slice(2),
  ]).finally(stop);
});
