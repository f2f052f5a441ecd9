import { delimiter, dirname } from 'node:path';
import { conclude, runMocha } from './lib/mocha.mjs';
import { program } from './lib/programs.mjs';
import { main, runNode } from './lib/system.mjs';

const ON_PATH = ['bwrap', 'go', 'cargo', 'cargo-nextest', 'ctest', 'gradle', 'mvn', 'rspec'];

await main(async () => {
  for (const name of ['jest', 'nx', 'pytest', 'tox']) await program(name);
  for (const name of ON_PATH) {
    const [folder, { PATH }] = [dirname(await program(name)), process.env];
    if (!PATH.split(delimiter).includes(folder)) process.env.PATH = folder + delimiter + PATH;
  }
  await runNode(['esbuild.mjs']);
  process.env.WHOLE_CONTRACT = '1';
  const flags = ['--timeout', '600000', ...process.argv.slice(2)];
  conclude([
    await runMocha('unit', flags, { files: ['runners-*'] }),
    await runMocha('runners', flags),
  ]);
});
