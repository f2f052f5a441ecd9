import { randomUUID } from 'node:crypto';
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { repository, run } from './system.mjs';

/** Runs one folder of tests, and returns its counts. */
export async function runMocha(
  folder,
  flags = [],
  { stdio = 'inherit', files = ['*'], within = [] } = {},
) {
  const report = join(repository, 'out', `${folder}-counts-${randomUUID()}.json`);
  const env = { ...process.env, REDLINE_TEST_REPORT: report };
  const [program, ...args] = [
    ...within,
    process.execPath,
    'node_modules/mocha/bin/mocha.js',
    '--forbid-only',
    ...flags,
    ...files.map((name) => `test/${folder}/${name}.test.ts`),
  ];
  const failure = await run(program, args, { env, stdio }).catch((error) => error);
  const counts = JSON.parse(await readFile(report, 'utf8').catch(() => Promise.reject(failure)));
  await rm(report);
  return { ...counts, failures: Math.max(counts.failures, failure ? 1 : 0) };
}

export function conclude(results) {
  const sum = (name) => results.reduce((total, counts) => total + counts[name], 0);
  console.log(`\n${sum('passes')} passed, ${sum('failures')} failed, ${sum('pending')} skipped`);
  if (sum('failures') > 0 || results.some(({ passes }) => passes === 0)) process.exitCode = 1;
}
