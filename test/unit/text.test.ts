import assert from 'node:assert/strict';
import fc from 'fast-check';
import { Review } from '../../src/changes/review';
import { decode, encode } from '../../src/text/encoding';
import { applyHunks, findHunks } from '../../src/text/hunks';
import { findHunksAside } from '../../src/text/hunks-aside';
import { bareLines } from '../../src/text/lines';
import { mergeText } from '../../src/text/merge';
import { replaceText } from '../../src/text/replace';
import { SEEDED, savedFile } from '../support/generators';

const marked = (lines, isChosen) =>
  lines.map((line, n) => (isChosen(n) ? line.replace(`<${n}>`, `<${n}!>`) : line));

describe('properties of text', () => {
  it('any bytes that decode encode back to themselves, whatever the setting', () => {
    const setting = fc.constantFrom(
      undefined,
      'gbk',
      'shiftjis',
      'windows1252',
      'utf16le',
      'utf8bom',
      'nonsense',
    );
    fc.assert(
      fc.property(fc.uint8Array({ min: 1, maxLength: 40 }), setting, (array, preferred) => {
        const { text, format } = decode(Buffer.from(array), preferred);
        assert.deepEqual(encode(text, format), Buffer.from(array));
      }),
      SEEDED,
    );
  });

  it('bytes outside an edit are identical, even when the model gets whitespace wrong', () => {
    const sloppy = fc.constantFrom(
      (line) => line,
      (line) => line.trimEnd(),
      (line) => `     ${line.trim()}`,
    );
    fc.assert(
      fc.property(savedFile, fc.nat(), sloppy, ({ lines, toBytes }, pick, copy) => {
        const at = pick % (lines.length - 1);
        const { text, format } = decode(toBytes(lines));
        const oldText = bareLines(text)
          .slice(at, at + 2)
          .map(copy)
          .join('\n');
        const edited = replaceText(text, oldText, oldText.replace(`<${at}>`, `<${at}!>`), false);
        assert.deepEqual(encode(edited, format), toBytes(marked(lines, (n) => n === at)));
      }),
      SEEDED,
    );
  });

  it('any subset of hunks gives the expected bytes', async () => {
    await fc.assert(
      fc.asyncProperty(
        savedFile,
        fc.array(fc.boolean(), { minLength: 7, maxLength: 7 }),
        async ({ lines, toBytes }, kept) => {
          const file = (content) => ({ kind: 'file', bytes: toBytes(content) });
          const change = {
            path: 'f',
            base: file(lines),
            next: file(marked(lines, (n) => n % 2 === 0)),
          };
          const review = await Review.open('r', [change], { encoding: () => undefined });
          for (const hunk of review.files[0].hunks.keys())
            review.decide(kept[hunk] ? 'accepted' : 'rejected', { path: 'f', hunk });
          assert.deepEqual(
            review.files[0].selected().bytes,
            toBytes(marked(lines, (n) => n % 2 === 0 && kept[n / 2])),
          );
        },
      ),
      SEEDED,
    );
  });

  it('all hunks together turn the old lines into the new, at any size', () => {
    const lines = fc.array(
      fc.nat(600).map((n) => `${n}\n`),
      { maxLength: 700, size: 'max' },
    );
    fc.assert(
      fc.property(lines, lines, (a, b) => applyHunks(a, b, findHunks(a, b)) === b.join('')),
      { ...SEEDED, numRuns: 40 },
    );
  });

  it('a diff that is large enough for a thread of its own has the same hunks', async () => {
    const before = Array.from({ length: 6000 }, (_, n) => `<${n}> é${['\n', '\r\n', '\r'][n % 3]}`);
    const after = marked(before, (n) => n % 10 === 0);
    const hunks = await findHunksAside(before, after);
    assert.deepEqual([hunks.length, hunks], [600, findHunks(before, after)]);
  });

  it('changes to different lines merge, and changes to one line collide', () => {
    fc.assert(
      fc.property(savedFile, fc.nat(), fc.nat(), ({ lines }, first, second) => {
        const [ours, theirs] = [first % lines.length, second % lines.length];
        const typed = (content) => content.with(theirs, `typed ${content[theirs]}`).join('');
        const proposed = marked(lines, (n) => n === ours);
        const merged = mergeText(lines.join(''), typed(lines), proposed.join(''));
        assert.deepEqual(
          merged,
          ours === theirs
            ? { text: proposed.join(''), collided: true, lost: [[ours, ours + 1]] }
            : { text: typed(proposed), collided: false, lost: [] },
        );
      }),
      SEEDED,
    );
  });

  it('keeps fine hunks in 20,000 lines with scattered changes', () => {
    const before = Array.from({ length: 20_000 }, (_, n) => `line ${n}\n`);
    assert.equal(
      findHunks(
        before,
        before.map((line, n) => (n % 10 ? line : `changed ${n}\n`)),
      ).length,
      2000,
    );
    assert.equal(
      applyHunks(before, before.toReversed(), findHunks(before, before.toReversed())),
      before.toReversed().join(''),
    );
  });
});

describe('matching', () => {
  const cases = {
    "keeps the file's typography where old and new agree": [
      'say(“hi”) — 1\n',
      'say("hi") - 1',
      'say("hi") - 2',
      'say(“hi”) — 2\n',
    ],
    'forgives one extra space without moving the body': [
      'def f():\n    a\n    b\n    c\n',
      '     a\n     b',
      '     a\n     x\n     b',
      'def f():\n    a\n    x\n    b\n    c\n',
    ],
    'turns tabs into the spaces of the file': [
      'a:\n  b:\n    c\n',
      '\tb:\n\t\tc',
      '\tb:\n\t\tc:\n\t\t\td',
      'a:\n  b:\n    c:\n      d\n',
    ],
    "gives an inserted line its neighbour's ending": [
      'a\nb\r\nc\n',
      'b\n',
      'b\nx\n',
      'a\nb\r\nx\r\nc\n',
    ],
    'appends to a file that has no final newline': ['a\r\nb', 'b', 'b\nc', 'a\r\nb\r\nc'],
    'keeps the absence of a final newline': ['a\nb', 'b\n', 'c\n', 'a\nc'],
    'forgives spacing in text that starts and ends in mid-line': [
      'x = f(a,  \r\n\tb); // c\r\n',
      'f(a,\n    b)',
      'g(a,\n    b, c)',
      'x = g(a,  \r\n\tb, c); // c\r\n',
    ],
    'removes whole lines': ['a\n\tb\nc\n', '    b\n', '', 'a\nc\n'],
    'prefers an exact match to a forgiving one': ['\tx\n    x\n', '    x', '    y', '\tx\n    y\n'],
  };
  for (const [name, [text, oldText, newText, expected]] of Object.entries(cases)) {
    it(name, () => assert.equal(replaceText(text, oldText, newText, false), expected));
  }

  it('never applies on similarity, and shows the nearest lines', () => {
    const text = `${'filler\n'.repeat(9)}const total = price * count;\n`;
    assert.throws(
      () => replaceText(text, 'const total = price * cnt;', 'x', false),
      /nearest lines:[\s\S]*10\tconst total = price \* count;/,
    );
  });

  it('names a line once, however often it matches', () => {
    assert.throws(() => replaceText('\nx >= 50 ? 0 : 5', '5', '7', false), /2 places, at line 2\./);
  });

  it('says how to add text when nothing is close', () => {
    assert.throws(() => replaceText('one\n', 'two', 'x', false), /nothing is close.*To add text/);
  });

  it('needs one place for a forgiving match, even with replace_all', () => {
    assert.throws(
      () => replaceText('\tx()\n\t\tx()\n', '    x()', 'y()', true),
      /2 places, at lines 1, 2/,
    );
  });
});
