import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { outcomeOf, sourceFinder } from '../../src/checks/outcome';
import { readReport } from '../../src/checks/reports/report';
import { packageRoot } from '../../src/util/assets';

const FOLDER = join(packageRoot, 'test', 'fixtures', 'runners');
const SOURCES = [
  'test/cart.test.js',
  'test_cart.py',
  'cart/cart.go',
  'cart/cart_test.go',
  'util/cart_test.go',
  'src/lib.rs',
];
const origin = { dir: '/project', find: sourceFinder(new Set(SOURCES), ''), textOf: () => '' };
const recorded = (name) => readFileSync(join(FOLDER, `${name}.txt`), 'utf8');

const JS = (first) => [
  ['cart › adds prices', 'test/cart.test.js:7', first],
  ['adds nothing', 'test/cart.test.js:13', /not two/],
];
const NODE_SPEC = [['adds prices', 'test/cart.test.js:7', /-1 == 5/], JS()[1]];
const PYTEST = (first, second) => [
  ['TestCart::test_adds_prices', `test_cart.py:${first}`, /assert -1 == 5/],
  ['test_adds[1 - 1]', `test_cart.py:${second}`, /not two/],
];
const GO = [
  ['TestAddsPrices', 'cart/cart_test.go:8', /got -1, want 5/],
  ['TestAdds/one_and_one', 'cart/cart_test.go:15', /not two/],
];
const unloaded = (name, line) => [[name, `test/cart.test.js:${line}`, /Cannot find module/]];

// Passed, failed and skipped; then each failing test's name, place and message.
const EXPECTED = {
  'node-tap-pass': [3, 0, 1],
  'node-tap-fail': [1, 2, 1, JS(/-1 == 5/)],
  'node-tap-skip': [0, 0, 4],
  'node-tap-none': [0, 0, 0],
  'node-tap-crash': [0, 1, 0, unloaded('test/cart.test.js', 3)],
  'node-spec-pass': [3, 0, 1],
  'node-spec-fail': [1, 2, 1, NODE_SPEC],
  'node-spec20-fail': [1, 2, 1, NODE_SPEC],
  'node-spec-skip': [0, 0, 4],
  'node-spec-crash': [0, 1, 0, unloaded('test/cart.test.js', 1)],
  'jest-pass': [3, 0, 1],
  'jest-fail': [1, 2, 1, JS(/Expected: 5\nReceived: -1$/)],
  'jest-skip': [0, 0, 4],
  'jest-none': [0, 0, 0],
  'jest-crash': [0, 1, 0, unloaded('Test suite failed to run', 3)],
  'vitest-pass': [3, 0, 1],
  'vitest-fail': [1, 2, 1, JS(/expected -1 to be 5/)],
  'vitest-skip': [0, 0, 4],
  'vitest-none': [0, 0, 0],
  'vitest-crash': [0, 1, 0, unloaded('test/cart.test.js', 3)],
  'mocha-pass': [3, 0, 1],
  'mocha-fail': [1, 2, 1, JS(/-1 !== 5/).toReversed()],
  'mocha-skip': [0, 0, 4],
  'mocha-none': [0, 0, 0],
  'tape-pass': [2, 0, 1],
  'tape-fail': [1, 1, 1, [['two and three', 'test/cart.test.js:5', /expected[\s\S]*5[\s\S]*-1/]]],
  'tape-skip': [0, 0, 3],
  'pytest-pass': [3, 0, 1],
  'pytest-fail': [1, 2, 1, PYTEST(7, 13)],
  'pytest-quiet-fail': [1, 2, 1, PYTEST(7, 13)],
  'pytest-bare-fail': [1, 2, 1, PYTEST(1, 1)],
  'pytest-silent-pass': [3, 0, 1],
  'pytest-silent-skip': [0, 0, 4],
  'pytest-skip': [0, 0, 4],
  'pytest-none': [0, 0, 0],
  'pytest-crash': [0, 1, 0, [['test_cart.py', 'test_cart.py:3', /No module named 'missing'/]]],
  'unittest-pass': [2, 0, 1],
  'unittest-fail': [
    1,
    1,
    1,
    [['test_adds_prices (test_cart.Cart.test_adds_prices)', 'test_cart.py:5', /-1 != 5/]],
  ],
  'unittest-skip': [0, 0, 3],
  'go-verbose-pass': [3, 0, 1],
  'go-verbose-fail': [1, 2, 1, GO],
  'go-verbose-skip': [0, 0, 4],
  'go-pass': [1, 0, 0],
  'go-fail': [0, 1, 0, GO],
  'go-none': [0, 0, 0],
  'go-panic': [0, 1, 0, [['TestAdds', 'cart/cart_test.go:17', /panic: out of stock/]]],
  'go-crash': [0, 1, 0, [['example.com/shop/cart', 'cart/cart.go:11', /cannot use/]]],
  'cargo-pass': [3, 0, 1],
  'cargo-fail': [
    1,
    2,
    1,
    [
      ['tests::adds', 'src/lib.rs:12', /^not two$/],
      ['tests::adds_prices', 'src/lib.rs:6', /left: -1/],
    ],
  ],
  'cargo-skip': [0, 0, 1],
  'cargo-none': [0, 0, 0],
};

describe("reading the runners' real output", () => {
  it('has an expectation for every recording', () => {
    const names = readdirSync(FOLDER).flatMap((name) => /(.*)\.txt$/.exec(name)?.[1] ?? []);
    assert.deepEqual(names.sort(), Object.keys(EXPECTED).sort());
  });

  for (const [name, [passed, failed, skipped, failures = []]] of Object.entries(EXPECTED)) {
    it(name, () => {
      const report = readReport(recorded(name), origin);
      const { unit: _, ...counts } = report.counts;
      assert.deepEqual(counts, { passed, failed, skipped });
      assert.deepEqual(
        report.failures.map((test) => [test.name, `${test.path}:${test.line}`]),
        failures.map(([title, place]) => [title, place]),
      );
      for (const [index, [, , message]] of failures.entries()) {
        assert.match(report.failures[index].message, message);
      }
      assert.deepEqual(readReport(recorded(name).replaceAll('\n', '\r\n'), origin), report);

      // Even with a status of 0, only a run with a passing test and no failing one passes.
      const { outcome } = outcomeOf({ cause: 'exited', exitCode: 0 }, [recorded(name)], origin, {});
      assert.equal(outcome, failed > 0 ? 'failed' : passed > 0 ? 'passed' : 'empty');
    });
  }

  it('adds up several runners in one output', () => {
    const output = ['mocha-fail', 'pytest-pass', 'cargo-pass', 'jest-none'].map(recorded).join('');
    const { counts, failures, foundNone } = readReport(output, origin);
    assert.deepEqual(
      [counts, failures.length, foundNone],
      [{ passed: 7, failed: 2, skipped: 3 }, 2, false],
    );
  });

  it('judges any other output by its exit status', () => {
    const outcome = (exitCode) =>
      outcomeOf({ cause: 'exited', exitCode }, ['ok\nFAIL is a word\n3 passed\n'], origin, {});
    assert.deepEqual([outcome(0).outcome, outcome(2).outcome], ['passed', 'failed']);
    assert.match(outcome(2).tail, /is a word/);
  });

  it('survives any mixture of those lines, whole or cut', () => {
    const lines = Object.keys(EXPECTED).flatMap((name) => recorded(name).split('\n'));
    const cut = fc
      .tuple(fc.constantFrom(...lines), fc.nat(80))
      .map(([line, at]) => line.slice(0, at));
    const output = fc.array(fc.oneof(fc.constantFrom(...lines), cut, fc.string()), {
      maxLength: 80,
      size: 'max',
    });
    fc.assert(
      fc.property(output, (parts) => {
        const { counts = {}, failures = [] } = readReport(parts.join('\n'), origin) ?? {};
        const { unit: _, ...numbers } = counts;
        assert.ok(Object.values(numbers).every((count) => Number.isInteger(count) && count >= 0));
        assert.ok(failures.every(({ path }) => path === undefined || SOURCES.includes(path)));
      }),
      { seed: 13, numRuns: 500 },
    );
  });
});
