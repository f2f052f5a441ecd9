import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { chmodSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { cache } from '../../scripts/lib/system.mjs';
import { checkOf } from '../../src/checks/check';

import { findChecks } from '../../src/checks/find/find';
import { changed } from './proving';
import { useRigs } from './rig';
import { needsSandbox } from './sandbox';
import { isWindows, Scratch } from './scratch';
import { read, write } from './scripted-server';

export const NODE_MODULES = join(cache, 'javascript-runners', 'node_modules');
export const VENV = join(cache, 'python-runners');

/** A file that starts with `#!` can be run, and one that starts with `->` is a link. */
export function projectOf(files) {
  const project = new Scratch();
  for (const [path, text] of Object.entries(files)) {
    if (text?.startsWith('->')) symlinkSync(text.slice(2), project.path(path));
    else if (text !== undefined) project.write(path, text);
    if (text?.startsWith('#!')) chmodSync(project.path(path), 0o755);
  }
  return project;
}

/** Runs the rig's checks on the real files. */
export async function checked(rig) {
  await rig.session.checkNow();
  const [check] = rig.session.evidence.verdict.checks;
  const output = rig.events('ran').at(-1)?.run.output;
  const { passed, failed, skipped } = check.result.counts ?? {};
  return { ...check, output, counts: check.result.counts && [passed, failed, skipped] };
}

const withoutFigures = (text) =>
  text
    .replace(/ ?\(\d+ ?m?s\)|, estimated/g, '')
    .replace(/[\d.]+ ?m?s?/g, '')
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean)
    .sort();

/**
 * What every runner must do. The sample has a test that passes, one that `broken` makes fail, one
 * that is skipped, and in a second file one more that passes. `failure` is the failing test's name,
 * place and message.
 */
export function runnerContract(name, sample) {
  const {
    files,
    command,
    found = command,
    broken,
    failure,
    skipsAll,
    hasNone,
    unloadable,
  } = sample;
  (isWindows ? describe.skip : describe)(`the runner ${name}`, () => {
    const rigs = useRigs();
    const start = (changes = {}, check = command, options = {}) =>
      rigs(projectOf({ ...files, ...changes }), { checks: [check], ...options });

    it('is found, counts its tests, and runs them again where nothing has changed', async () => {
      const rig = await start();
      assert.deepEqual((await findChecks(rig.project.dir)).tests, found ? [checkOf(found)] : []);
      for (const _ of sample.hasCache ? [1, 2] : [1]) {
        const { status, counts, output } = await checked(rig);
        assert.deepEqual([status, counts], ['passed', [3, 0, 1]], output);
      }
    });

    it('names a failure that the command hides, and leaves the console as it is', async () => {
      const rig = await start(broken, `(${command}) 2>&1 | cat`);
      const { status, counts, result, output } = await checked(rig);
      assert.deepEqual([status, counts], ['failed', [2, 1, 1]], output);
      const [{ name: title, path, line, message }] = result.failures;
      assert.deepEqual([title, path && `${path}:${line}`], failure.slice(0, 2));
      assert.match(message, failure[2]);
      if (sample.printsOtherwise) return;
      const plain = spawnSync('bash', ['-c', `(${command}) 2>&1 | cat`], {
        cwd: rig.project.dir,
        encoding: 'utf8',
      });
      assert.deepEqual(withoutFigures(output), withoutFigures(plain.stdout));
    });

    it('does not pass without a test that ran, or with code that does not load', async () => {
      for (const [changes, expected] of [
        [skipsAll, /^unverified: Every test was skipped/],
        [hasNone, /^unverified: .*[Nn]o test/],
        [unloadable, /^failed/],
      ]) {
        const { status, reason, output, result } = await checked(await start(changes));
        // Proof must not take code that does not load for a failing test.
        if (changes === unloadable)
          assert.deepEqual(
            result.failures.filter(({ isUnloaded }) => !isUnloaded),
            [],
            output,
          );
        assert.match(`${status}: ${reason}`, expected, output);
      }
    });

    // The rest is slow, and the same code serves every runner. `npm run test:runners` has it for all.
    if (!process.env.WHOLE_CONTRACT) return;

    describe('under proof', () => {
      needsSandbox({ overlay: true });
      it('runs only the chosen tests, and finds the one that notices a fault', async () => {
        const [path] = Object.keys(broken);
        const project = changed(projectOf({ ...files, ...broken }), { [path]: files[path] });
        const { prover } = (await rigs(project, { checks: [command] })).session;
        const change = () => prover.ofWorkingTree();
        const { hunks, lines } = await prover.prove(change);
        assert.deepEqual(
          hunks.map(({ status, reason }) => reason ?? status),
          ['tested'],
        );
        assert.ok(hunks[0].test.includes(failure[0]), hunks[0].test);
        assert.equal(lines.length > 0, !/\.(h|rb)$/.test(path));
        const passes = await prover.withTrials(change, {}, async ({ parts }, { suite }) => {
          const { group } = suite.tests.find(({ name }) => /other/i.test(name));
          const { tests } = await suite.run(parts.whole, { only: [group], bails: true });
          return tests.filter(({ status }) => status === 'passed').length;
        });
        assert.equal(passes, sample.runsAll ? 3 : 1);
      });
    });

    describe('in the sandbox', () => {
      needsSandbox({ overlay: true });
      it('tells a failing draft from its passing base', async () => {
        const rig = await start({}, command, { reviewMode: 'draft' });
        const steps = Object.entries(broken).flatMap(([path, text]) => [
          read(path),
          write(path, text),
        ]);
        await rig.play(...steps);
        const results = rig.events('checked').map(({ result }) => result);
        assert.deepEqual(
          results.map(({ source, outcome, counts, doubts }) => [
            source,
            outcome,
            counts?.passed,
            doubts,
          ]),
          [
            ['base', 'passed', 3, []],
            ['redline', 'failed', 2, []],
          ],
          rig.events('ran').at(-1)?.run.output,
        );
      });
    });
  });
}
