import { conclude, runMocha } from './lib/mocha.mjs';
import { fetchModel } from './lib/models.mjs';
import { main } from './lib/system.mjs';

await main(async () => {
  await fetchModel();
  conclude([await runMocha('model', ['--timeout', '900000', ...process.argv.slice(2)])]);
});
