import { renameSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';

const SUITES = [
  () => import('./workspace.test'),
  () => import('./edits.test'),
  () => import('./models.test'),
  () => import('./language.test'),
  () => import('./windows.test'),
];

/** The editor calls this inside its extension host. The report is a file, since there is no console. */
export async function run() {
  const { Mocha, default: fallback } = createRequire(__filename)('mocha');
  const mocha = new (Mocha ?? fallback)({ timeout: 60_000, reporter: class {} });
  mocha.suite.emit('pre-require', globalThis, 'host', mocha);
  for (const load of SUITES) await load();

  const lines = [];
  const runner = mocha.run();
  runner.on('pass', (test) => lines.push(`  ✔ ${test.fullTitle()}`));
  runner.on('fail', (test, error) => lines.push(`  ✘ ${test.fullTitle()}\n${error.stack}`));
  await new Promise((done) => runner.on('end', done));

  const report = process.env.REDLINE_TEST_REPORT;
  writeFileSync(`${report}.part`, JSON.stringify({ ...runner.stats, lines }));
  renameSync(`${report}.part`, report);
}
