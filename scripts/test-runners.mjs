import { delimiter, dirname } from 'node:path';
import { conclude, runMocha } from './lib/mocha.mjs';
import { program } from './lib/programs.mjs';
import { main, runNode } from './lib/system.mjs';

const ON_PATH = ['bwrap', 'go', 'cargo', 'cargo-nextest', 'ctest', 'gradle', 'mvn', 'rspec'];

await main(async () => {
  for (const name of ['nx', 'pytest']) await program(name);
  for (const name of ON_PATH) {
    const [folder, { PATH }] = [dirname(await program(name)), process.env];
    if (!PATH.split(delimiter).includes(folder)) process.env.PATH = folder + delimiter + PATH;
  }
  await runNode(['esbuild.mjs']);
  conclude([await runMocha('runners', ['--timeout', '600000', ...process.argv.slice(2)])]);
});
