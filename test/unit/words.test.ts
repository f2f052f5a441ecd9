import assert from 'node:assert/strict';
import fc from 'fast-check';
import { findLine } from '../../src/text/find-line';
import { changedWords } from '../../src/text/words';
import { SEEDED } from '../support/generators';

const word = fc.constantFrom('a', 'bc', '中文', '😀', ' ', '\t', '(', '_x', '12');
const lines = fc.array(
  fc.array(word, { maxLength: 12 }).map((words) => words.join('')),
  { maxLength: 5 },
);
const marked = (text, marks) =>
  marks.map((own, at) => own.map((columns) => text[at].slice(...columns)));

describe('changed words', () => {
  it('are found across an added line, and not in a line that is all new', () => {
    const added = ['// Rounded', 'return round(sum(items), 2);'];
    const { removed: before, added: after } = changedWords(['return sum(items);'], added);
    assert.deepEqual([before, marked(added, after)[0]], [[[]], []]);
    assert.equal(marked(added, after)[1].join(''), 'round(, 2)');
  });

  it('lie in order within their line, and never split a character', () => {
    fc.assert(
      fc.property(lines, lines, (removed, added) => {
        const found = changedWords(removed, added);
        for (const [side, text] of Object.entries({ removed, added })) {
          assert.equal(found[side].length, text.length);
          for (const [at, own] of found[side].entries()) {
            const columns = [0, ...own.flat(), text[at].length];
            assert.deepEqual(
              columns,
              columns.toSorted((a, b) => a - b),
            );
          }
          assert.ok(
            marked(text, found[side])
              .flat()
              .every((piece) => piece.isWellFormed()),
          );
        }
        assert.deepEqual(changedWords(added, added).added.flat(), []);
      }),
      SEEDED,
    );
  });
});

describe('a line that has moved', () => {
  it('is the nearest with the same text, or none', () => {
    const letters = fc.array(fc.constantFrom('a', 'b', 'c'), { maxLength: 12 });
    fc.assert(
      fc.property(letters, fc.integer({ min: 1, max: 30 }), (text, was) => {
        const distances = text.flatMap((line, at) => (line === 'a' ? Math.abs(at + 1 - was) : []));
        const found = findLine(text, ['a'], was);
        if (distances.length === 0) return assert.equal(found, undefined);
        assert.deepEqual([text[found - 1], Math.abs(found - was)], ['a', Math.min(...distances)]);
      }),
      SEEDED,
    );
  });
});
