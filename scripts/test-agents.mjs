import { delimiter, dirname } from 'node:path';
import { conclude, runMocha } from './lib/mocha.mjs';
import { program } from './lib/programs.mjs';
import { main, runNode } from './lib/system.mjs';

await main(async () => {
  if (process.platform !== 'linux') {
    throw new Error('These tests give the agents a network of their own, which needs Linux.');
  }
  const [bwrap, claude] = [await program('bwrap'), await program('claude')];
  process.env.PATH = [dirname(bwrap), dirname(claude), process.env.PATH].join(delimiter);
  await runNode(['esbuild.mjs']);
  const within = [bwrap, '--dev-bind', '/', '/', '--unshare-net'];
  conclude([
    await runMocha('agents', ['--timeout', '180000', ...process.argv.slice(2)], { within }),
  ]);
});
