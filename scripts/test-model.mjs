import { fetchModel } from './lib/local-model.mjs';
import { conclude, runMocha } from './lib/mocha.mjs';
import { main } from './lib/system.mjs';

await main(async () => {
  await fetchModel();
  conclude([await runMocha('model', ['--timeout', '900000', ...process.argv.slice(2)])]);
});
