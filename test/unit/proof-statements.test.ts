import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { transformSync } from 'esbuild';
import fc from 'fast-check';
import { findMoves } from '../../src/changes/moves';
import { gapsOf } from '../../src/proof/gaps';
import { changedCodeOf, markedText } from '../../src/proof/statements/changed-code';
import { asLines, spliced } from '../../src/proof/statements/mutants';
import { findHunks } from '../../src/text/hunks';
import { splitLines } from '../../src/text/lines';
import { packageRoot } from '../../src/util/assets';

const read = (path, before, after) =>
  changedCodeOf(path, before, after, findHunks(splitLines(before), splitLines(after)));

const AROUND = {
  js: (body) => `function f(a, b) {\n${body}\ng();\n}\n`,
  ts: (body) => `function f(a: A, b: B) {\n${body}\ng();\n}\n`,
  py: (body) => `def f(a, b):\n    ${body}\n    g()\n`,
  go: (body) => `package p\nfunc f(a, b int) (int, error) {\n${body}\ng()\n}\n`,
  rs: (body) => `fn f(a: u8, b: u8) -> u8 {\n${body}\ng()\n}\n`,
  java: (body) => `class C {\nint f(int a, int b) {\n${body}\ng();\n}\n}\n`,
};

/** Gives the first changed statement's line, with each of its mutants put in. */
async function mutated(ending, after, before = '') {
  const { text, statements } = await read(
    `a.${ending}`,
    AROUND[ending](before),
    AROUND[ending](after),
  );
  return statements[0].mutants.map((mutant) => asLines(text, mutant).text.trim());
}

describe('the faults of a statement', () => {
  for (const [ending, code, expected, before] of [
    ['js', 'if (a < b) h();', ['if (false) h();', 'if (true) h();', 'if (a <= b) h();']],
    ['js', 'if (a && b) h();', ['if (false) h();', 'if (a) h();', 'if (b) h();']],
    ['js', 'return a * b + 2;', ['return undefined;', 'return a * b - 2;', 'return a / b + 2;']],
    ['js', 'if (a > b) b = a;', ['if (false) b = a;', 'if (true) b = a;']],
    ['js', 'while (a < b && c) h();', ['while (false) h();']],
    ['js', "throw new Error('a' + b * 2);", ['']],
    ['js', "const c = 'a' + b;", []],
    ['js', 'const c = a in b;', ['const c = !(a in b);']],
    ['js', 'h(() => k(a, b));', ['h(() => undefined);'], 'h(() => { return k(a, b); });'],
    ['js', 'console.log(a > b);', []],
    ['js', "if (a) { this.logger.warn('b'); }", []],
    ['js', 'if (a && b && c) h();', ['if (a && b) h();', 'if (false) h();'], 'if (a && b) h();'],
    ['js', 'const c = h(a, b);', ['const c = h(a, undefined);'], 'const c = h(a);'],
    ['js', "throw new Error('It is new.');", [], "throw new Error('It is old.');"],
    ['js', "h('It is new.');", [], "h('It is old.');"],
    [
      'js',
      "const c = 'SELECT a FROM b';",
      ["const c = 'SELECT * FROM b';"],
      "const c = 'SELECT * FROM b';",
    ],
    [
      'js',
      'if (a) h();',
      ['if (a && b) h();', 'if (false) h();', 'if (true) h();'],
      'if (a && b) h();',
    ],
    ['js', "throw new E(200, 'a');", ["throw new E(401, 'a');", ''], "throw new E(401, 'a');"],
    [
      'js',
      'return a ? 0 : b ? 5 : c ? 6 : 7;',
      [
        'return false ? 0 : b ? 5 : c ? 6 : 7;',
        'return a ? 0 : false ? 5 : c ? 6 : 7;',
        'return a ? 0 : b ? 5 : false ? 6 : 7;',
      ],
    ],
    ['go', 'c := h(a, b)', ['c := k(a, b)'], 'c := k(a, b)'],
    ['ts', 'return h(a);', ['return undefined as any;']],
    ['py', 'c = h(a)', []],
    ['py', 'c = a.b.replace("x", "y")', ['c = a.b']],
    ['js', 'const c = a.trim();', ['const c = a;']],
    ['java', 'String c = a.trim();', ['String c = a;']],
    ['js', 'const c = h(a);', [], 'var c = h(a);'],
    ['py', 'a = h(a)', ['pass']],
    ['py', 'return a is not None', ['return False', 'return True', 'return a is None']],
    ['py', 'assert a > b, "c"', []],
    ['go', 'if a == b { h() }', ['if false && (a == b) { h() }', 'if true || (a == b) { h() }']],
    ['go', 'return 0, err', ['return 0, nil']],
    ['go', 'h(a)', ['if false { h(a) }']],
    ['go', 'defer mu.Unlock()', []],
    ['rs', 'return a.min(b);', ['return (a.min(b)) + 1;']],
    ['rs', 'let c = a * b;', ['let c = a / b;']],
    ['rs', 'debug_assert!(a > b);', []],
    ['java', 'while (a < b) h();', ['while (false && (a < b)) h();']],
    ['java', 'throw new E("a");', ['return 0;']],
  ]) {
    it(`are ${expected.length} for ${code}${before ? `, after ${before}` : ''}`, async () => {
      assert.deepEqual(await mutated(ending, code, before), expected);
    });
  }
});

describe('the statements that a change alters', () => {
  for (const [what, path, before, after, lines] of [
    [
      'a docstring',
      'a.py',
      'def f():\n    """Old."""\n    g()\n',
      'def f():\n    """New."""\n    g()\n',
      [],
    ],
    ['an indent', 'a.py', 'if a:\n    b()\nc()\n', 'if a:\n    b()\n    c()\n', [3]],
    ['a comment in a string', 'a.js', 'x = `\n// old\n`;\n', 'x = `\n// new\n`;\n', [1]],
    ['layout and quotes', 'a.js', "if (a) f('b',c)\n", 'if (a) {\n  f(\n"b",\nc,\n);\n}\n', []],
    ['brackets', 'a.js', 'a = (b.map(x => (x + 1)));\n', 'a = b.map((x) => x + 1);\n', []],
    ['brackets that bind', 'a.js', 'a = (b + c) * d;\n', 'a = b + c * d;\n', [1]],
    ['a decorator', 'a.py', 'def f():\n    g()\n', '@d\ndef f():\n    g()\n', [1]],
    [
      'a move to the other branch',
      'a.js',
      'if (a) {\nb();\nc();\n} else {\nd();\n}\n',
      'if (a) {\nb();\n} else {\nc();\nd();\n}\n',
      [4],
    ],
    [
      'types',
      'a.ts',
      'const f = (a, b) => g(a);\n',
      "import type { A } from 'a';\ninterface B {}\nconst f = <T>(a: A, b?: T): B => g(a!) as B;\n",
      [],
    ],
    [
      'hints',
      'a.py',
      'def f(a, b=1):\n    c = a\n',
      'def f(a: int, b: T = 1) -> None:\n    c: int = a\n',
      [],
    ],
    [
      'a local rename',
      'a.js',
      'function f(a) {\nconst b = a.a;\nreturn { b: b };\n}\n',
      'function f(x) {\nconst y = x.a;\nreturn { b: y };\n}\n',
      [],
    ],
    [
      'a rename that swaps',
      'a.js',
      'function f(a, b) {\nreturn a - b;\n}\n',
      'function f(x, y) {\nreturn y - x;\n}\n',
      [1, 2],
    ],
    [
      'a rename of an attribute too',
      'a.py',
      'def f(s):\n    a = 1\n    s.a = a\n',
      'def f(s):\n    b = 1\n    s.b = b\n',
      [2, 3],
    ],
    [
      'a local rename in Go',
      'a.go',
      'package p\nfunc f() {\na := 1\ng(a)\n}\n',
      'package p\nfunc f() {\nb := 1\ng(b)\n}\n',
      [],
    ],
    [
      'the same statement again',
      'a.js',
      'function f() {\nreturn 1;\n}\n',
      'function g() {\nreturn 1;\n}\nfunction f() {\nreturn 1;\n}\n',
      [1, 2],
    ],
    [
      'tests among the code',
      'a.rs',
      'fn a() {}\n',
      'fn a() {}\n#[cfg(test)]\nmod tests {\n#[test]\nfn one() { a(); }\n}\n',
      [],
    ],
    ['a text with blank lines', 'a.py', 'a()\n\nb()\n', 'a()\nc = """\n\nx\n"""\n\nb()\n', [2]],
  ]) {
    it(`are ${lines.length} for ${what}`, async () => {
      const { statements, removed } = await read(path, before, after);
      assert.deepEqual(
        statements.map(({ line }) => line),
        lines,
      );
      if (lines.length === 0) assert.deepEqual(removed, []);
    });
  }

  it('include code that is put in a comment, as removed', async () => {
    const { removed } = await read('a.js', 'a();\nb();\n', 'a();\n/*\nb();\n*/\n');
    assert.deepEqual(
      removed.map(({ words }) => words),
      ['b ( )'],
    );
  });

  for (const [path, code, waived] of [
    [
      'a.js',
      '// redline-ignore: a\n// and b\nif (a) {\nb();\n}\nc(); // redline-ignore\nd("// redline-ignore");\n',
      [3, 4, 6],
    ],
    [
      'a.js',
      '/* c8 ignore start */\na();\n/* c8 ignore stop */\nb();\n/* istanbul ignore else */\nif (a) {\nc();\n} else {\nd();\n}\n',
      [2, 9],
    ],
    [
      'a.py',
      'def f():\n    a()  # pragma: no cover\n    try:\n        b()\n    except E:  # pragma: no cover\n        c()\n    d()\n',
      [2, 5, 6],
    ],
  ]) {
    it(`are waived on lines ${waived} of ${path}`, async () => {
      const { statements } = await read(path, '', code);
      assert.deepEqual(
        statements.flatMap(({ line, waiver }) => (waiver ? line : [])),
        waived,
      );
    });
  }

  it('leave real code valid, with markers and with each mutant, whichever lines are new', async () => {
    const source = join(packageRoot, 'src');
    const files = readdirSync(source, { recursive: true })
      .filter((name) => /\.tsx?$/.test(name))
      .sort();
    const isValid = (path, text) => transformSync(text, { loader: path.split('.').at(-1) });
    let count = 0;
    const property = fc.asyncProperty(
      fc.nat(),
      fc.nat(),
      fc.boolean(),
      async (file, line, isCrlf) => {
        const path = files[file % files.length];
        const text = readFileSync(join(source, path), 'utf8').replace(
          /\r?\n/g,
          isCrlf ? '\r\n' : '\n',
        );
        const lines = splitLines(text);
        // An old text that does not parse stands for a new file.
        const code =
          (await read(path, lines.toSpliced(line % lines.length, 1).join(''), text)) ??
          (await read(path, '', text));
        if (!code) return;
        isValid(path, markedText(code, code.statements, 'C:\\a "b"\\$&'));
        for (const mutant of code.statements.flatMap(({ mutants }) => mutants).slice(0, 20)) {
          const { line: first, endLine, text: own } = asLines(text, mutant);
          const put = text
            .split(/\r?\n/)
            .toSpliced(first - 1, endLine - first + 1, own)
            .join('\n');
          assert.equal(put, spliced(text, [mutant]).replaceAll('\r', ''));
          isValid(path, put);
          count++;
        }
      },
    );
    await fc.assert(property, { seed: 27, numRuns: 40 });
    assert.ok(count > 100, `${count} mutants`);
  });
});

describe('the hunks and moves of a change', () => {
  it('keep in one piece an inserted text that has a blank line', () => {
    const [before, after] = ['a\n\nb\nc\n', 'A\nx = """\n\ny\n"""\n\nb\nC\n'].map(splitLines);
    const hunks = findHunks(before, after);
    assert.deepEqual(
      hunks.map(({ newStart, newEnd }) => [newStart, newEnd]),
      [
        [0, 5],
        [7, 8],
      ],
    );
  });

  it('take no two files for a move that share only their first lines', () => {
    const file = (last) => ({
      kind: 'file',
      bytes: Buffer.from(
        `'use strict';\nconst a = require('a');\nimport b from 'b';\n${last}\n});\n`,
      ),
    });
    const moves = (last) =>
      findMoves([
        { path: 'a.test.js', base: file('one();'), next: { kind: 'absent' } },
        { path: 'b.test.js', base: { kind: 'absent' }, next: file(last) },
      ]).size;
    assert.deepEqual([moves('two();'), moves('one();\ntwo();')], [0, 2]);
  });
});

describe('the gaps of a proof', () => {
  const mark = (line, code, says) => ({
    path: 'a.js',
    line,
    endLine: line,
    status: 'unnoticed',
    code,
    mutant: { says },
  });
  const count = (says) =>
    gapsOf({
      hunks: [],
      lines: [mark(1, 'if (a < b) {', says), mark(2, 'h();', 'without this statement')],
    }).length;

  it('join a branch that can be turned off with its first statement', () => {
    assert.deepEqual(
      [count('with `if (false) {` here'), count('with `if (a <= b) {` here')],
      [1, 2],
    );
  });
});
