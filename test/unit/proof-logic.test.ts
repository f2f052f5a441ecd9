import assert from 'node:assert/strict';
import { Review } from '../../src/changes/review';
import { checkOf } from '../../src/checks/check';
import { findCause } from '../../src/proof/cause';
import { gatherMarks } from '../../src/proof/gather';
import { Parts } from '../../src/proof/parts';
import { DiskWorkspace } from '../../src/workspace/disk-workspace';
import { Scratch } from '../support/scratch';

const NAMES = ['a', 'b', 'c', 'd'];
const fileOf = (values) => ({
  kind: 'file',
  bytes: Buffer.from(NAMES.map((name) => `exports.${name} = ${values[name] ?? 1};\n`).join('//\n')),
});

/** A change that sets these names to 2, and a runner that evaluates `tests` in place of a process. */
async function proofOf(changed, tests) {
  const next = fileOf(Object.fromEntries([...changed].map((name) => [name, 2])));
  const change = { path: 'lib.js', base: fileOf({}), next };
  const review = await Review.open('r', [change], new DiskWorkspace(new Scratch().dir));
  const parts = await Parts.of(review, new Map([['lib.js', next]]));
  let count = 0;
  const run = (content) => {
    const lib = {};
    new Function('exports', (content.get('lib.js') ?? change.base).bytes.toString())(lib);
    count++;
    const failed = Object.keys(tests).filter((name) => !tests[name](lib, count));
    return {
      outcome: failed.length > 0 ? 'failed' : 'passed',
      counts: {
        passed: Object.keys(tests).length - failed.length,
        failed: failed.length,
        skipped: 0,
      },
      failures: failed.map((name) => ({ name, message: 'AssertionError' })),
      doubts: [],
      output: '',
    };
  };
  const check = checkOf('node --test');
  const result = run(parts.whole);
  const suiteChecks = [
    { check, leaves: [], verdict: { ...check, status: result.outcome, result } },
  ];
  const trials = { run: async (content) => run(content) };
  const { hunks } = await gatherMarks(parts, { suiteChecks, trials }, () => {});
  const runs = count - 1;
  return {
    hunks,
    runs,
    statuses: hunks.map(({ status }) => status),
    cause: () => findCause(parts, suiteChecks, trials),
  };
}

describe('the logic of proof', () => {
  it('tells a hunk that a test notices from one that none does', async () => {
    const { statuses, hunks } = await proofOf('ab', { 'a is 2': ({ a }) => a === 2 });
    assert.deepEqual([statuses, hunks[0].test], [['tested', 'unnoticed'], 'a is 2']);
  });

  it('takes each hunk out by itself, though two pass when both are out', async () => {
    const { statuses } = await proofOf('ab', { agree: ({ a, b }) => a === b });
    assert.deepEqual(statuses, ['tested', 'tested']);
  });

  it('repeats in one run the hunks that each fail a test of their own', async () => {
    const tests = Object.fromEntries([...'abc'].map((name) => [name, (lib) => lib[name] === 2]));
    const { statuses, runs } = await proofOf('abc', tests);
    assert.deepEqual([statuses, runs], [['tested', 'tested', 'tested'], 3 + 1 + 1]);
  });

  it('names the hunks that together make the checks fail, and marks none', async () => {
    const { statuses, cause } = await proofOf('abcd', { one: ({ a, d }) => a === 1 || d === 1 });
    assert.deepEqual(
      (await cause()).hunks.map(({ line }) => line),
      [1, 7],
    );
    assert.deepEqual(statuses, Array(4).fill('unknown'));
  });

  for (const [kind, flaky] of [
    ['fails once', (_, count) => count !== 2],
    ['fails from its second run on', (_, count) => count === 1],
  ]) {
    it(`takes no proof from a test that ${kind}`, async () => {
      const { hunks } = await proofOf('a', { flaky });
      assert.deepEqual([hunks[0].status, /flaky/.test(hunks[0].reason)], ['unknown', true]);
    });
  }
});
