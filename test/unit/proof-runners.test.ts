import assert from 'node:assert/strict';

import { Review } from '../../src/changes/review';
import { checkOf } from '../../src/checks/check';
import { Definition } from '../../src/checks/definition';

import { commandFor } from '../../src/proof/one-file';
import { Parts } from '../../src/proof/parts';
import { findingOf } from '../../src/proof/trial';

describe("a failing test's own words", () => {
  for (const [message, kind] of [
    ["Failed: DID NOT RAISE <class 'ImportError'>", 'fails'],
    ['Expected: "Request timed out"', 'fails'],
    ['SyntaxError: Unexpected token u in JSON', 'fails'],
    ["Error: Cannot find module './a.js'", 'unloaded'],
    ['Error: Timeout of 2000ms exceeded.', 'unknown'],
  ]) {
    it(`make ${kind} of ${message}`, () => {
      const trial = {
        outcome: 'failed',
        doubts: [],
        failures: [{ name: 'works', message }],
        output: message,
      };
      assert.equal(findingOf(trial, true).kind, kind);
    });
  }
});

describe('the command that runs one test file', () => {
  const TEXT = 'func TestA(t *T) {}\nfunc TestMain(m *M) {}\n#[test]\n#[ignore]\nfn one() {}\n';
  const packaged = (line) => `npm exec --offline -c '${line}'`;
  for (const [script, path, expected] of [
    [
      'eslint . && node --import tsx --test test/*.ts',
      'test/a.ts',
      'node --import tsx --test test/a.ts',
    ],
    [
      'c8 --100 mocha -r should --bail test/ -R dot',
      'test/a.js',
      packaged('mocha -r should --bail -R dot test/a.js'),
    ],
    [
      'tsc && TZ=UTC jest --coverage src',
      'a.test.js',
      `npm exec --offline -c tsc && ${packaged('TZ=UTC jest --coverage=false --runTestsByPath a.test.js')}`,
    ],
    [
      'vitest run --coverage',
      'a.spec.ts',
      packaged('vitest run --run --coverage.enabled=false a.spec.ts'),
    ],
    ["tape 'test/**/*.js'", 'test/a.js', packaged('tape test/a.js')],
    ['node test/a.js && node test/b.js', 'test/b.js', 'node test/b.js'],
    [
      '.venv/bin/python -m pytest -c x.ini tests -q',
      'tests/test_a.py',
      '.venv/bin/python -m pytest -c x.ini -q tests/test_a.py',
    ],
    ['python -m unittest discover -s tests', 'tests/test_a.py', 'python -m unittest tests.test_a'],
    ['go test -v -tags it ./...', 'x/a_test.go', "go test -tags it -v -run '^(TestA)$' ./x"],
    [
      'cargo test --workspace --all-features',
      'core/tests/it.rs',
      'cargo test --all-features --manifest-path core/Cargo.toml --test it',
    ],
    ['cargo test', 'core/src/a.rs', 'cargo test --manifest-path core/Cargo.toml --lib -- one'],
    ['pytest', 'a.test.js', undefined],
  ]) {
    it(`is made of ${script}`, async () => {
      const files = {
        'package.json': JSON.stringify({ scripts: { test: script } }),
        'core/Cargo.toml': '[package]',
        'core/src/lib.rs': 'mod a;',
      };
      const [check, read] = [
        checkOf(/\.[jt]s$/.test(path) ? 'npm test' : script),
        async (name) => files[name],
      ];
      const { leaves } = await Definition.of(check, read);
      assert.equal(
        (await commandFor({ path, text: TEXT }, check, leaves, read))?.command,
        expected,
      );
    });
  }
});

describe('the parts of a change', () => {
  const MODULE = '\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn one() {}\n}\n';
  for (const [what, path, before, after, roles] of [
    [
      'a docstring',
      'a.py',
      'def f():\n    """Old."""\n    return 1\n',
      'def f():\n    """New."""\n    return 1\n',
      ['aside'],
    ],
    ['a doctest', 'a.py', 'def f():\n    """Old."""\n', 'def f():\n    """>>> f()"""\n', ['code']],
    ['an indent', 'a.py', 'if a:\n    b()\nc()\n', 'if a:\n    b()\n    c()\n', ['code']],
    ['a comment in a string', 'a.js', 'x = `\n// old\n`;\n', 'x = `\n// new\n`;\n', ['code']],
    [
      'code put in a comment',
      'a.js',
      'a();\nb();\nc();\n',
      'a();\n/*\nb();\n*/\nc();\n',
      ['code', 'code'],
    ],
    ['a build tag', 'a.go', 'package a\n', '//go:build x\npackage a\n', ['code']],
    ['code with the name of a test', 'src/spec/ab-test.js', 'a();\n', 'b();\n', ['code']],
    ['a fixture', 'x/testdata/a.json', '1\n', '2\n', ['support']],
    [
      'code with its first tests',
      'src/a.rs',
      'fn a() {}\n',
      `fn a() {}\nfn b() {}\n${MODULE}`,
      ['code', 'test'],
    ],
  ]) {
    it(`know ${what}`, async () => {
      const [base, next] = [before, after].map((text) => ({
        kind: 'file',
        bytes: Buffer.from(text),
      }));
      const parts = await Parts.of(
        await Review.open('', [{ path, base, next }], { encoding: () => undefined }),
        new Map(),
      );
      assert.deepEqual(
        parts.all.map(({ role }) => role),
        roles,
      );
      assert.equal(parts.only([]).get(path).bytes.toString(), before);
    });
  }
});
