import assert from 'node:assert/strict';
import { chmodSync } from 'node:fs';
import fc from 'fast-check';
import iconv from 'iconv-lite';
import { CodingAgent } from '../../src/index';
import { decode, encode } from '../../src/text/encoding';
import { parsePatch } from '../../src/text/patch-format';
import { patchText } from '../../src/text/patch-text';
import { Problem } from '../../src/util/errors';
import { SEEDED, savedFile } from '../support/generators';
import { useRigs } from '../support/rig';
import { useEnvironment } from '../support/sandbox';
import { isWindows, Scratch } from '../support/scratch';
import { call, patch, read, shell } from '../support/scripted-server';

const textOf = (...lines) => patch(...lines).calls[0].args.input;
const patched = (text, ...lines) =>
  patchText(text, parsePatch(textOf('*** Update File: a', ...lines))[0].hunks);
const offered = (rig) => rig.server.requests[0].tools.map((tool) => tool.function.name);
const TWINS = 'class A:\n  def f():\n    pass\nclass B:\n  def f():\n    pass\n';

describe('the hunks of a patch', () => {
  for (const [name, [before, lines, after]] of Object.entries({
    'match whole lines only': ['xa\na\n', ['-a', '+b'], 'xa\nb\n'],
    'follow their anchors': [
      TWINS,
      ['@@ class B:', '@@ def f():', '-    pass', '+    go'],
      TWINS.replace(/pass\n$/, 'go\n'),
    ],
    'may repeat an anchor': [
      'def f(x):\n a\n b\n c\n',
      ['@@ def f', '- a', '+ A', '@@ def f', '- c', '+ C'],
      'def f(x):\n A\n b\n C\n',
    ],
    'go on after the one before': ['x\na\nx\n', ['@@', '-a', '+A', '@@', '-x', '+X'], 'x\nA\nX\n'],
    'may come out of order': ['a\nb\nc\n', ['@@', '-c', '+C', '@@', '-a', '+A'], 'A\nb\nC\n'],
    'may be tied to the end': ['x\nx', [' x', '+y', '*** End of File'], 'x\nx\ny'],
    'add after an anchor, or at the end': [
      'a\r\nb\r\n',
      ['@@ a', '+x', '@@', '+y'],
      'a\r\nx\r\nb\r\ny\r\n',
    ],
    'may have line numbers, and bare empty lines': [
      'a\n\nb\n',
      ['@@ -1,3 +1,3 @@', ' a', '', '-b', '+B', ''],
      'a\n\nB\n',
    ],
    "take the file's indentation and quotes": [
      '\tif a:\n\t\tsay(“x”)\n',
      ['     if a:', '-        say("x")', '+        say("x", 1)'],
      '\tif a:\n\t\tsay(“x”, 1)\n',
    ],
    'stay in the named block, though a later one matches more exactly': [
      'def a():\n    return x \ndef b():\n    return x\n',
      ['@@ def a():', '-    return x', '+    return y'],
      'def a():\n    return y \ndef b():\n    return x\n',
    ],
    'add after a hunk of context': ['a\nb\n', ['@@', ' a', '@@', '+x'], 'a\nx\nb\n'],
    'may have empty lines between them': [
      'a\nb\n\nc\n',
      ['@@ a', '+x', '', '@@', '-c', '+C'],
      'a\nx\nb\n\nC\n',
    ],
    'may leave out the mark of their context': [
      'if a:\n    b\n    c\n',
      ['    b', '+    x', '    c'],
      'if a:\n    b\n    x\n    c\n',
    ],
    'remove lines whole': ['a\nb \nc', ['-b'], 'a\nc'],
  })) {
    it(name, () => assert.equal(patched(before, ...lines), after));
  }

  it('are refused where their place is in doubt', () => {
    assert.throws(
      () => patched(TWINS, '-    pass', '+    go'),
      /Hunk 1: It matches 2 places, at lines 3, 6/,
    );
    const twice = ['@@ def f():', '   def f():', '+    go', '@@ def f():', '-    pass'];
    assert.throws(() => patched(TWINS, ...twice), /Hunk 2: It matches 2 places/);
    assert.throws(
      () => patched(`def g():\n  x\n${TWINS}`, '@@ def g():', '-    pass'),
      /matches 2 places/,
    );
    assert.throws(
      () => patched(TWINS, '@@ class B:', '@@ class A:', '+x'),
      /No such line follows class B/,
    );
    assert.throws(() => patched(TWINS, '@@ -2,0 +3 @@', '+x'), /Line numbers do not place/);
    assert.throws(() => patched(TWINS, '@@ class C:', '-    pass'), /not in the file: class C:/);
    assert.throws(() => patched('a\nb\n', '@@', '-a', '+A', '@@', '-a', '+B'), /Hunk 2.*overlaps/);
    assert.throws(
      () => patched('let one = 1;\n', '-let one = 2;'),
      /nearest lines:\n1\tlet one = 1;/,
    );
  });

  it('leave every other byte as it was, in any encoding and with any endings', () => {
    fc.assert(
      fc.property(savedFile, fc.nat(), ({ lines, toBytes }, pick) => {
        const at = pick % lines.length;
        const file = decode(toBytes(lines));
        const shown = file.text.split(/\r\n|\r|\n/).map((line) => line.trim());
        const context = shown.slice(Math.max(0, at - 2), at).map((line) => ` ${line}`);
        const text = patched(
          file.text,
          ...context,
          `-${shown[at]}`,
          `+${shown[at].replace('end', 'END')}`,
        );
        assert.deepEqual(
          encode(text, file.format),
          toBytes(lines.with(at, lines[at].replace('end', 'END'))),
        );
      }),
      SEEDED,
    );
  });

  it('turn any lines into a result or a clear error, and keep the lines that they do not name', () => {
    const line = fc.constantFrom(
      '*** Update File: a',
      '*** Add File: b',
      '*** Delete File: c',
      '*** Move to: d',
      '*** End of File',
      '*** End Patch',
      '@@',
      '@@ a',
      ' a',
      '-a',
      '-b',
      '+c',
      '',
      '-',
      'x',
      '\\ No newline',
    );
    fc.assert(
      fc.property(fc.array(line, { maxLength: 7 }), (lines) => {
        try {
          const files = parsePatch(textOf('*** Update File: a', ...lines));
          return files.every(({ hunks = [] }) =>
            /keep\r\n[\s\S]*last/.test(patchText('a\nkeep\r\n\nb\nlast', hunks)),
          );
        } catch (error) {
          return error instanceof Problem;
        }
      }),
      { ...SEEDED, numRuns: 3000 },
    );
  });
});

describe('apply_patch', () => {
  const startRig = useRigs();
  useEnvironment(() => ({ REDLINE_HOME: new Scratch().dir }));
  const CHANGE_A = ['*** Update File: a', '-1', '+2'];

  it('is offered to GPT models in place of edit_file, and taken from any', async () => {
    const [gpt, other] = [await startRig({}, { model: 'gpt-5' }), await startRig({ a: '1\n' })];
    await gpt.play();
    await other.play(read('a'), patch(...CHANGE_A));
    const editing = (rig) => offered(rig).filter((name) => /apply_patch|edit_file/.test(name));
    assert.deepEqual(
      [editing(gpt), editing(other), other.project.text('a')],
      [['apply_patch'], ['edit_file'], '2\n'],
    );
    assert.doesNotMatch(JSON.stringify(gpt.server.requests[0]), /edit_file/);
  });

  it('updates, adds, moves and deletes in one review, keeping encoding and mode', async () => {
    const utf16 = (text) => iconv.encode(text, 'utf16le', { addBOM: true });
    const rig = await startRig({ a: '1\n', 'old.sh': utf16('é\r\nx\r\n'), gone: 'x' });
    chmodSync(rig.project.path('old.sh'), 0o755);
    const moved = ['*** Update File: old.sh', '*** Move to: bin/new.sh', ' é', '-x', '+y'];
    await rig.play(
      read('a'),
      read('old.sh'),
      patch(...CHANGE_A, '*** Add File: b', '+B', ...moved, '*** Delete File: gone'),
    );
    assert.deepEqual(Object.keys(rig.project.snapshot()), ['a', 'b', 'bin', 'bin/new.sh']);
    assert.deepEqual(
      [rig.project.text('b'), rig.project.bytes('bin/new.sh'), rig.reviews.length],
      ['B\n', utf16('é\r\ny\r\n'), 1],
    );
    if (!isWindows) assert.equal(rig.project.mode('bin/new.sh'), 0o755);
  });

  it('writes nothing that is rejected', async () => {
    const rig = await startRig({ a: '1\n' });
    rig.onReview = (review) => review.decideRest('rejected');
    await rig.play(read('a'), patch(...CHANGE_A));
    assert.deepEqual([rig.project.text('a'), rig.lastResult.status], ['1\n', 'refused']);
  });

  it('changes no file if any part fails', async () => {
    const rig = await startRig({ a: '1\n', unread: 'u\n', '.env': 'K=1\n' });
    const before = rig.project.snapshot();
    const faults = [
      [['*** Update File: unread', '-u'], /have not read/],
      [['*** Add File: unread', '+new'], /have not read/],
      [['*** Delete File: unread', '*** Add File: unread', '+new'], /have not read/],
      [['*** Update File: missing', '-x'], /does not exist/],
      [['*** Add File: ../out', '+x'], /outside the workspace/],
      [['*** Delete File: .env'], /Refused/],
      [['*** Add File: .git/hooks/pre-commit', '+x'], /Refused/],
      [['*** Update File: ./a', '-1', '+3'], /twice/],
      [['*** Add File: n', '+x', '*** Add File: n/inner', '+x'], /twice/],
      [['*** Add File: n', 'no plus'], /starts with \+/],
    ];
    const cut = call('apply_patch', { input: textOf(...CHANGE_A).replace('*** End Patch', '') });
    const onto = patch('*** Update File: a', '*** Move to: unread');
    const [, ...results] = await rig.play(
      read('a'),
      ...faults.map(([lines]) => patch(...CHANGE_A, ...lines)),
      cut,
      onto,
    );
    for (const [index, expected] of [
      ...faults.map(([, text]) => text),
      /End Patch/,
      /exists already/,
    ].entries()) {
      assert.match(results[index], expected);
    }
    assert.deepEqual([rig.project.snapshot(), rig.reviews], [before, []]);
  });

  for (const [form, step] of Object.entries({
    'as a shell command': shell(`apply_patch <<'EOF'\n${textOf(...CHANGE_A)}\nEOF`),
    'after a change of folder': shell(
      `cd x && apply_patch <<EOF\n${textOf('*** Update File: ../a', '-1', '+2')}\nEOF`,
    ),
    'without JSON': call('apply_patch', textOf(...CHANGE_A)),
    'under the name patch': call('apply_patch', { patch: textOf(...CHANGE_A) }),
  })) {
    it(`is reviewed when it comes ${form}`, async () => {
      const rig = await startRig({ a: '1\n' });
      await rig.play(read('a'), step);
      assert.deepEqual([rig.project.text('a'), rig.reviews.length, rig.approvals], ['2\n', 1, []]);
    });
  }

  it("gives way to a program's own tool of that name", async () => {
    const rig = await startRig({ a: '1\n' });
    const own = {
      name: 'apply_patch',
      description: 'Mine',
      parameters: { type: 'object' },
      run: () => 'Own tool ran',
    };
    rig.server.script(read('a'), patch(...CHANGE_A));
    const options = {
      model: 'gpt-5',
      baseUrl: rig.server.url,
      root: rig.project.dir,
      approve: true,
    };
    await new CodingAgent({ ...options, tools: [own] }).run('Go');
    assert.deepEqual([rig.server.results[1], rig.project.text('a')], ['Own tool ran', '1\n']);
    assert.deepEqual(
      offered(rig).filter((name) => /apply_patch|edit_file/.test(name)),
      ['edit_file', 'apply_patch'],
    );
  });
});
