import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { sourceFinder } from '../../src/checks/failures';
import { outcomeOf } from '../../src/checks/outcome';
import { collectReports, readEvents, readPrinted } from '../../src/checks/reports/collect';
import { readJUnit } from '../../src/checks/reports/junit';
import { RUNNERS } from '../../src/checks/runners/all';
import { verdictLine } from '../../src/checks/verdict-text';
import { packageRoot } from '../../src/util/assets';
import { useRigs } from '../support/rig';
import { checked, projectOf } from '../support/runner-contract';
import { isWindows, Scratch } from '../support/scratch';

const FOLDER = join(packageRoot, 'test', 'fixtures', 'runners');
const SOURCES = ['test_cart.py', 'cart/cart_test.go', 'util/cart_test.go', 'src/lib.rs'];
const origin = { dir: '/project', find: sourceFinder(new Set(SOURCES), ''), textOf: () => '' };
const recorded = (name) => readFileSync(join(FOLDER, `${name}.txt`), 'utf8');
const runnerOf = (name) => RUNNERS.find((runner) => runner.name.toLowerCase() === name);
const judge = (...reports) =>
  outcomeOf({ cause: 'exited', exitCode: 0, reports, output: '', expected: [] }, origin);

// Passed, failed and skipped; then each failing test's name, place and message.
const EXPECTED = {
  'unittest-pass': [2, 0, 1],
  'unittest-fail': [
    1,
    1,
    1,
    [['test_adds_prices (test_cart.Cart.test_adds_prices)', 'test_cart.py:5', /-1 != 5/]],
  ],
  'unittest-skip': [0, 0, 3],
  'go-verbose-pass': [3, 0, 1],
  'go-verbose-fail': [
    1,
    2,
    1,
    [
      ['TestAddsPrices', 'cart/cart_test.go:8', /got -1, want 5/],
      ['TestAdds/one_and_one', 'cart/cart_test.go:15', /not two/],
    ],
  ],
  'go-verbose-skip': [0, 0, 4],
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

describe("reading a runner's text", () => {
  it('has an expectation for every recording', () => {
    const names = readdirSync(FOLDER).flatMap((name) => /(.*)\.txt$/.exec(name)?.[1] ?? []);
    assert.deepEqual(names.sort(), Object.keys(EXPECTED).sort());
  });

  for (const [name, [passed, failed, skipped, failures = []]] of Object.entries(EXPECTED)) {
    it(name, () => {
      const read = (text) => judge(readPrinted(runnerOf(name.split('-')[0]), text));
      const outcome = read(recorded(name));
      assert.deepEqual(outcome.counts, { passed, failed, skipped });
      assert.deepEqual(
        outcome.failures.map((test) => [test.name, `${test.path}:${test.line}`]),
        failures.map(([title, place]) => [title, place]),
      );
      for (const [index, [, , message]] of failures.entries())
        assert.match(outcome.failures[index].message, message);
      assert.deepEqual(read(recorded(name).replaceAll('\n', '\r\n')), outcome);
      // Even with a status of 0, only a run with a passing test and no failing one passes.
      assert.equal(outcome.outcome, failed > 0 ? 'failed' : passed > 0 ? 'passed' : 'empty');
    });
  }

  it('takes no pass from .NET without a test', () => {
    const read = (text) => judge(readPrinted(runnerOf('.net'), text)).outcome;
    const summary = (failed, passed) =>
      `Passed!  - Failed:     ${failed}, Passed:     ${passed}, Skipped:     1, Total:     3`;
    assert.deepEqual([summary(0, 2), summary(1, 1), summary(0, 0), 'Build succeeded.'].map(read), [
      'passed',
      'failed',
      'empty',
      'empty',
    ]);
  });
});

const XML = `<?xml version="1.0"?>
<testsuites><testsuite name="cart">
<testcase classname="Cart" name="adds &amp; keeps" file="test_cart.py" line="3"><failure message="-1 is not 5"><![CDATA[test_cart.py:7: <here>]]></failure></testcase>
<testcase classname="Cart" name="holds"><system-out>failure</system-out></testcase>
<testcase name="waits"><skipped/></testcase>
</testsuite></testsuites>`;
const PASSING = XML.replace(/<failure.*<\/failure>/, '');
const EVENTS =
  '{"name":"a","status":"passed"}\n{"name":"b","status":"skipped","file":null}\n"end"\n';

describe('reading a report', () => {
  it('takes each test from JUnit XML, and nothing from other XML', () => {
    const { counts, failures } = judge(readJUnit(XML));
    assert.deepEqual(counts, { passed: 1, failed: 1, skipped: 1 });
    assert.deepEqual(failures, [
      { name: 'Cart › adds & keeps', message: '-1 is not 5', path: 'test_cart.py', line: 7 },
    ]);
    assert.equal(readJUnit('<project><testcase/></project>'), undefined);
  });

  it('takes no pass from a report that is cut anywhere', () => {
    for (const [text, read] of [
      [PASSING, readJUnit],
      [EVENTS.trim(), readEvents],
    ]) {
      assert.equal(judge(read(text)).outcome, 'passed');
      // The last character of a closing tag adds nothing.
      for (let end = 0; end < text.length - 1; end++) {
        const report = read(text.slice(0, end));
        if (report) assert.equal(judge(report).outcome, 'empty', text.slice(0, end));
      }
    }
  });

  it('survives any mixture of those lines, whole or cut', () => {
    const lines = [...Object.keys(EXPECTED).map(recorded), XML, EVENTS].join('\n').split('\n');
    const cut = fc
      .tuple(fc.constantFrom(...lines), fc.nat(80))
      .map(([line, at]) => line.slice(0, at));
    const output = fc.array(fc.oneof(fc.constantFrom(...lines), cut, fc.string()), {
      maxLength: 80,
      size: 'max',
    });
    fc.assert(
      fc.property(output, (parts) => {
        const text = parts.join('\n');
        const reports = RUNNERS.map((runner) => readPrinted(runner, text));
        const { counts, failures } = judge(
          ...reports,
          readEvents(text),
          readJUnit(`<testsuite>${text}`),
        );
        assert.ok(Object.values(counts).every((count) => Number.isInteger(count) && count >= 0));
        assert.ok(failures.every(({ path }) => path === undefined || SOURCES.includes(path)));
      }),
      { seed: 13, numRuns: 300 },
    );
  });
});

(isWindows ? describe.skip : describe)('a command that runs no known runner', () => {
  const rigs = useRigs();
  const start = (files, command) => rigs(projectOf(files), { checks: [command] });

  it('is judged by its status as written, and its line says so', async () => {
    const files = {
      'out.txt': recorded('go-verbose-fail') + recorded('cargo-fail'),
      Makefile: 'lint:\n\ttrue\n',
    };
    const lineOf = async (command) => {
      const rig = await start(files, command);
      await checked(rig);
      return verdictLine(rig.session.evidence.verdict).replace(/ · [\d.]+ s$/, '');
    };
    assert.equal(
      await lineOf('cat out.txt; false | true'),
      'Passed · cat out.txt; false | true · tests not counted',
    );
    assert.equal(await lineOf('exit 2'), 'Failed · exit 2');
    assert.equal(await lineOf('make lint'), 'Passed · make lint');
  });

  it('is read from the JUnit XML that this run writes, and from no older one', async () => {
    const files = { '.gitignore': 'out\n', 'sample.txt': XML, 'out/old.xml': PASSING };
    const { status, counts } = await checked(await start(files, 'cp sample.txt out/new.xml'));
    assert.deepEqual([status, counts], ['failed', [1, 1, 1]]);
  });

  it('does not pass for a known runner that reports nothing', async () => {
    const { status, reason } = await checked(await start({ mvnw: '#!/bin/sh\n' }, './mvnw test'));
    assert.deepEqual(
      [status, reason],
      ['unverified', 'Maven reported no test, so none is known to have run.'],
    );
  });

  it('cannot make Redline read through a link, or wait on a pipe', async () => {
    const folder = new Scratch({ 'outside.txt': EVENTS, 'reports/jest.0.txt': '' });
    symlinkSync(folder.path('outside.txt'), folder.path('reports/jest.1.jsonl'));
    execFileSync('mkfifo', [folder.path('reports/jest.2.jsonl')]);
    const [reports] = (await collectReports(folder.dir)).values();
    assert.deepEqual(
      reports.map(({ tests, ending }) => [tests.length, ending]),
      [
        [0, undefined],
        [0, 'cut'],
        [0, 'cut'],
      ],
    );
  });
});
