import assert from 'node:assert/strict';
import { chmodSync, symlinkSync } from 'node:fs';
import fc from 'fast-check';
import iconv from 'iconv-lite';
import picomatch from 'picomatch';
import { Changeset } from '../../src/changes/changeset';
import { Finder } from '../../src/search/finder';
import { decode, encode } from '../../src/text/encoding';
import { globMatcher } from '../../src/text/glob';
import { replaceText } from '../../src/text/replace';
import { DiskWorkspace } from '../../src/workspace/disk-workspace';
import { useRigs } from '../support/rig';
import { isWindows, Scratch } from '../support/scratch';
import { call, edit, read, shell, together, write } from '../support/scripted-server';

const rows = (count) => Array.from({ length: count }, (_, n) => `row ${n + 1}\n`).join('');
const list = (pattern) => call('list_files', { pattern });
const search = (pattern, more = {}) => call('search_files', { pattern, ...more });
const hex = (text) => Buffer.from(text, 'hex');

(isWindows ? describe.skip : describe)("a strong model's habits", () => {
  const startRig = useRigs();

  it('edit what a command showed, but only by an exact and unique match', async () => {
    const rig = await startRig({ a: '  alpha\nbeta\nbeta\ngamma\n' });
    const results = await rig.play(
      shell('grep -n "alpha\\|beta" a'),
      edit('a', 'gamma', 'guessed'),
      edit('a', 'beta', 'twice'),
      edit('a', '\talpha', 'loose'),
      write('a', 'whole'),
      edit('a', 'alpha', 'one'),
    );
    for (const text of results.slice(1, 5)) assert.match(text, /have not read it/);
    assert.equal(rig.project.text('a'), '  one\nbeta\nbeta\ngamma\n');
  });

  it('never lose, in a whole write, what was not seen', async () => {
    const long = `${'x'.repeat(3000)}\n`;
    const rig = await startRig({ a: rows(60), b: `top\n${long}` });
    const page = (offset) => call('read_file', { path: 'a', offset, limit: 30 });
    const results = await rig.play(
      page(0),
      write('a', rows(30)),
      edit('a', 'row 1\n', 'new\nrow 1\n'),
      call('move_file', { from: 'a', to: 'c' }),
      write('c', rows(30)),
      write('a', `${rows(30)}[Lines 1-30 of 60. For more, call read_file with offset 30.]\n`),
      read('b'),
      write('b', `new\n${long.slice(0, 1999)}…\n`),
      call('read_file', { path: 'c', offset: 31 }),
      write('c', 'all seen\n'),
    );
    assert.match(results[1], /lines 31-60 of a, which you have not seen/);
    assert.match(results[4], /lines 32-61 of c/);
    assert.match(results[5], /a tool's notice/);
    assert.match(results[7], /lines 2-2 of b/);
    assert.deepEqual(
      [rig.project.text('b'), rig.project.text('c')],
      [`top\n${long}`, 'all seen\n'],
    );
  });

  it('are told of an argument that a tool does not know', async () => {
    const rig = await startRig({ a: '' });
    const results = await rig.play(
      shell('rm a', { directory: 'sub' }),
      call('read_file', { path: 'a', start_line: 3 }),
      call('read_file', { path: 'a', start_line: null }),
    );
    assert.match(
      results.join('\n'),
      /no argument directory.*\n.*no argument start_line.*\n\[The file is empty/,
    );
    assert.ok(rig.project.has('a'));
  });

  it('run a repeated call once, unless something changed in between', async () => {
    const rig = await startRig({ n: '' });
    const add = shell('echo x >> n');
    const results = await rig.play(
      together(read('n'), add, read('n'), add, write('b', ''), add, read('n')),
    );
    assert.deepEqual(
      results.map((text) => /ran only once/.test(text)),
      [false, false, false, true, false, false, false],
    );
    assert.equal(rig.project.text('n'), 'x\nx\n');
  });

  it('find files by any name, in dot folders and in a named ignored one', async () => {
    const outer = new Scratch({ '.gitignore': '*\n' }).commit();
    const files = [
      '.github/ci.yml',
      'app/(shop)/[id]/page.tsx',
      'dist/deep/x.js',
      'node_modules/d/dist/x.mjs',
      'real/a.md',
      'résumé'.normalize('NFD'),
      'a'.repeat(200),
    ];
    const project = new Scratch(
      { '.gitignore': 'dist\n', ...Object.fromEntries(files.map((path) => [path, 'needle\n'])) },
      outer.path('p'),
    );
    symlinkSync('real', project.path('docs'));
    const rig = await startRig(project);
    const results = await rig.play(
      search('needle', { glob: '*.{yml,js,mjs}' }),
      list('app/(shop)/[id]/*'),
      list('**/[id]/page.(ts|tsx)'),
      list('dist/**'),
      search('needle', { path: 'node_modules/d', glob: '*.mjs' }),
      list(`${project.dir}/real/*.md`),
      list('docs/**/*.md'),
      read('résumé'),
      list('*a*a*a*a*a*a*a*a*a*a*a*a[b]'),
    );
    assert.deepEqual(results.slice(0, 7), [
      `${files[0]}:1:needle`,
      files[1],
      files[1],
      files[2],
      `${files[3]}:1:needle`,
      files[4],
      files[4],
    ]);
    assert.match(results.slice(7).join(), /needle.*No files match/s);
  });

  it('search with context, on disk and in a draft, and see a match late in a line', async () => {
    const text = `one\ntwo\nthree\n${'word '.repeat(900)}ENDING\n`;
    const rig = await startRig({ a: text }, { reviewMode: 'draft' });
    const [, near, late] = await rig.play(
      write('b', text),
      search('^two', { context: 1 }),
      search('ENDING'),
    );
    assert.equal(near, 'a-1-one\na:2:two\na-3-three\nb-1-one\nb:2:two\nb-3-three');
    assert.match(late, /^a:4:….{50,300}ENDING\nb:4:….{50,300}ENDING$/);
  });

  it('get an answer, and not "No matches", when ripgrep fails', async () => {
    const project = new Scratch({ a: 'needle\n' });
    const broken = new Scratch({
      crashes: '#!/bin/sh\nkill -SEGV $$',
      denied: '#!/bin/sh\necho "rg: ./b: Permission denied (os error 13)" >&2; exit 2',
    });
    const find = async (name) => {
      chmodSync(broken.path(name), 0o755);
      const unreadable = [];
      const finder = new Finder(
        new Changeset(new DiskWorkspace(project.dir)),
        () => false,
        () => broken.path(name),
      );
      const scope = {
        path: '',
        limit: 9,
        signal: new AbortController().signal,
        onUnreadable: (cause) => unreadable.push(cause),
      };
      return [(await finder.search('needle', scope)).length, unreadable];
    };
    assert.deepEqual(
      [await find('crashes'), await find('denied')],
      [
        [1, []],
        [0, ['b: Permission denied (os error 13)']],
      ],
    );
  });

  it('are told what is not supported, or was not loaded', async () => {
    const rig = await startRig({
      'a.c': 'int\nadd(int a) { return a; }\n',
      'AGENTS.md': 'a\0b',
      u: Buffer.from('hi\n', 'utf16le'),
    });
    const results = await rig.play(
      call('code', { action: 'definition', symbol: 'add' }),
      read('u'),
    );
    assert.match(results.join('\n'), /C \(\.c\) is not supported.*\n.*UTF-16/);
    assert.match(rig.events('notice')[0].text, /AGENTS.md was not loaded/);
  });

  it('write no new text beyond ASCII in a code page that is a guess', async () => {
    const polish = iconv.encode('// błąd połączenia\nm = "x";\n', 'cp1250');
    const guessed = await startRig({ a: polish });
    const results = await guessed.play(
      read('a'),
      edit('a', '"x"', '"są"'),
      edit('a', '"x"', '"y"'),
    );
    assert.match(
      results.slice(0, 2).join('\n'),
      /is a guess.*cannot be written safely.*--encoding/s,
    );
    assert.deepEqual(
      guessed.project.bytes('a'),
      iconv.encode('// błąd połączenia\nm = "y";\n', 'cp1250'),
    );
    const named = await startRig({ a: polish }, { encoding: 'cp1250' });
    await named.play(read('a'), edit('a', '"x"', '"są"'));
    assert.match(iconv.decode(named.project.bytes('a'), 'cp1250'), /błąd.*"są"/s);
  });

  it("keep a legacy file's own bytes where its encoder would write others", async () => {
    const line = (end) =>
      Buffer.concat([
        hex('a4b3a4eca4cfc6fccbdcb8eca4cea4bfa4e1a4cec0dfc4eaa4c7a4b9a1a3'.repeat(8)),
        hex('a1c1adf0'),
        Buffer.from(end),
      ]);
    const rig = await startRig({ a: Buffer.concat([line(' one\n'), line(' two\n')]) });
    const [shown] = await rig.play(read('a'), edit('a', ' one', ' 1'));
    assert.match(shown, /日本語/);
    assert.deepEqual(rig.project.bytes('a'), Buffer.concat([line(' 1\n'), line(' two\n')]));
  });
});

describe('a loose match', () => {
  const METHOD = 'class A:\n    def f(self):\n        x = 1  \n        return x\n';

  it('that starts in mid-line keeps the indentation of what follows', () => {
    const old = 'def f(self):\n        x = 1\n        return x';
    assert.equal(
      replaceText(METHOD, old, `${old}\n\n    def g(self):\n        pass`, false),
      `${METHOD}\n    def g(self):\n        pass\n`,
    );
  });

  it('that removes a line leaves the next one in its block', () => {
    assert.equal(replaceText('if a:\n    b\n    c\nd\n', '  c\n', '', false), 'if a:\n    b\nd\n');
  });

  it('is refused where the block of a new line is unclear', () => {
    assert.throws(
      () => replaceText(METHOD, '    return x', '    log(x)\n    return x', false),
      /block/,
    );
    assert.throws(
      () => replaceText(METHOD, 'def f(self):\nx = 1', 'def f(self):\ny = 2\nx = 1', false),
      /block/,
    );
  });
});

describe('properties', () => {
  it('a glob matches what picomatch does', () => {
    const segment = fc
      .array(fc.constantFrom('a', 'b', '*', '?', '[ab]', '[^a]', '{a,bb}'), {
        minLength: 1,
        maxLength: 4,
      })
      .map((parts) => parts.join('').replace(/\*+/g, '*'));
    const glob = fc
      .array(fc.oneof(segment, fc.constant('**')), { maxLength: 3 })
      .chain((start) => segment.map((end) => ['x', ...start, end].join('/')));
    const path = fc
      .array(fc.stringMatching(/^[abc]{1,3}$/), { minLength: 1, maxLength: 3 })
      .map((names) => ['x', ...names].join('/'));
    fc.assert(
      fc.property(
        glob,
        path,
        (pattern, name) => globMatcher(pattern)(name) === picomatch(pattern)(name),
      ),
      { seed: 1, numRuns: 3000 },
    );
    fc.assert(
      fc.property(
        fc.string({ unit: fc.constantFrom(...'a/*?[]{}(),|\\-!^') }),
        (junk) => typeof globMatcher(junk)('a/a') === 'boolean',
      ),
      { seed: 1, numRuns: 3000 },
    );
  });

  it('any bytes that are read as text are written back the same', () => {
    const pair = fc.constantFrom(
      'a1c1',
      '8fa2b7',
      'adf0',
      'a2e2',
      'a4b3',
      '0a',
      '41',
      '8790',
      '81e0',
      'ee',
    );
    const encoding = fc.constantFrom('eucjp', 'shiftjis', 'big5', 'gbk', undefined);
    fc.assert(
      fc.property(fc.array(pair), encoding, (parts, named) => {
        const bytes = hex(parts.join(''));
        const { text, format } = decode(bytes, named);
        return encode(text, format).equals(bytes);
      }),
      { seed: 1, numRuns: 1000 },
    );
  });
});
