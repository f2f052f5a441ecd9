import assert from 'node:assert/strict';
import fc from 'fast-check';

import { cellText, parseCells } from '../../src/text/cells';
import { Notebook } from '../../src/text/notebook';
import { SEEDED } from '../support/generators';
import { useRigs } from '../support/rig';
import { edit, read, write } from '../support/scripted-server';

const code = (id, source, printed = undefined) => ({
  cell_type: 'code',
  execution_count: printed ? 1 : null,
  id,
  metadata: { tags: [`of ${id}`] },
  outputs: printed ? [{ name: 'stdout', output_type: 'stream', text: [printed] }] : [],
  source: source.match(/[^\n]*\n|[^\n]+/g) ?? [],
});
const jsonOf = (cells, minor = 5, indent: string | number = 1) =>
  // A writer that parses and prints would change the last two values.
  `${JSON.stringify({ cells, metadata: { a: 'ONE', b: 'é' }, nbformat: 4, nbformat_minor: minor }, null, indent)}\n`
    .replace('"ONE"', '1.0')
    .replace('é', '\\u00e9');
const [A, B, C] = [
  code('a', 'x = 1\nprint(x)', 'one'),
  code('b', 'y = 2', 'two'),
  code('c', 'z = 3', 'three'),
];

describe('a notebook', () => {
  const startRig = useRigs();

  it('is read, edited and reviewed by cell, and all else keeps its bytes', async () => {
    const asSaved = (json) => `\ufeff${json.replaceAll('\n', '\r\n')}`;
    const rig = await startRig({ 'n.ipynb': asSaved(jsonOf([A, B, C])) });
    const [shown] = await rig.play(read('n.ipynb'), edit('n.ipynb', 'y = 2', 'y = "2"\nprint(y)'));
    assert.match(shown, /^1\t# %% \[code\] a\n2\tx = 1\n[\s\S]*cell at line 4:\]\ntwo/);
    const { hunks, notes } = rig.events('proposal')[0].files[0];
    assert.deepEqual([hunks[0].removed, hunks[0].added], [['y = 2'], ['y = "2"', 'print(y)']]);
    assert.deepEqual(notes, ['changed cells lose their outputs']);
    assert.equal(
      rig.project.text('n.ipynb'),
      asSaved(jsonOf([A, code('b', 'y = "2"\nprint(y)'), C])),
    );
  });

  it('keeps the outputs of a cell whose hunk is rejected, or that only moves', async () => {
    const rig = await startRig({ 'n.ipynb': jsonOf([A, B, C]) });
    rig.onReview = (review) => {
      review.decide('rejected', { path: 'n.ipynb', hunk: 0 });
      review.decideRest('accepted');
    };
    const cells =
      '# %% [code] a\nx = 0\nprint(x)\n# %% [code] b\ny = 2\n# %% [markdown]\nNew\n# %% [code] c\nz = 3\n';
    await rig.play(read('n.ipynb'), write('n.ipynb', cells));
    const added = JSON.parse(rig.project.text('n.ipynb')).cells[2];
    assert.match(added.id, /^\w{8}$/);
    const made = { cell_type: 'markdown', id: added.id, metadata: {}, source: ['New'] };
    assert.equal(rig.project.text('n.ipynb'), jsonOf([A, B, made, C]));

    rig.onReview = (review) => review.decideRest('accepted');
    await rig.play(
      read('n.ipynb'),
      write('n.ipynb', jsonOf([code('c', 'z = 3'), code('a', 'x = 1\nprint(x)')])),
    );
    assert.equal(rig.project.text('n.ipynb'), jsonOf([C, A]));
  });

  it('takes in what the user has run and changed while the edit waited', async () => {
    const rig = await startRig({ 'n.ipynb': jsonOf([A, B, C]) });
    const theirs = [code('a', 'x = 5', 'five'), code('b', 'y = 2', 'again'), C];
    rig.onReview = (review) => {
      rig.project.write('n.ipynb', jsonOf(theirs));
      review.decideRest('accepted');
    };
    await rig.play(read('n.ipynb'), edit('n.ipynb', 'y = 2', 'y = 4'));
    assert.equal(rig.project.text('n.ipynb'), jsonOf([theirs[0], code('b', 'y = 4'), C]));
  });

  it('keeps the outputs of a cell that a draft puts back, or that only gains a blank line', async () => {
    const rig = await startRig({ 'n.ipynb': jsonOf([A, B, C]) }, { reviewMode: 'draft' });
    await rig.play(
      read('n.ipynb'),
      edit('n.ipynb', '# %% [code] b\ny = 2\n', ''),
      edit('n.ipynb', 'z = 3', 'z = 4'),
      edit('n.ipynb', 'z = 4', 'z = 3\n\n# %% [code] b\ny = 2\n'),
    );
    await rig.session.draftWork.settle();
    assert.equal(rig.project.text('n.ipynb'), jsonOf([A, C, B]));
  });

  it('gets no ids in a format that has none, and keeps the metadata of an edited cell', async () => {
    const old = (...cells) =>
      jsonOf(
        cells.map(({ id: _, ...cell }) => cell),
        2,
        '  ',
      );
    const rig = await startRig({ 'n.ipynb': old(A, B, C) });
    await rig.play(read('n.ipynb'), edit('n.ipynb', 'y = 2', 'w = 9'));
    assert.equal(rig.project.text('n.ipynb'), old(A, code('b', 'w = 9'), C));
  });

  it('is made from cells or from JSON, and a broken one can only be mended', async () => {
    const rig = await startRig({ 'broken.ipynb': '{"cells": [}', 'empty.ipynb': '' });
    const results = await rig.play(
      write('a.ipynb', '# %% [markdown]\n# Title\n# %% [code]\nx = 1\n'),
      write('b.ipynb', jsonOf([A])),
      read('broken.ipynb'),
      write('broken.ipynb', '# %% [code]\nx = 1\n'),
      edit('broken.ipynb', '[}', '[]}'),
      read('empty.ipynb'),
      edit('empty.ipynb', '', 'x = 1\n'),
    );
    const sources = (path) => JSON.parse(rig.project.text(path)).cells.map(({ source }) => source);
    assert.deepEqual(
      [sources('a.ipynb'), sources('empty.ipynb')],
      [[['# Title'], ['x = 1']], [['x = 1']]],
    );
    assert.equal(rig.project.text('b.ipynb'), jsonOf([A]));
    assert.deepEqual(rig.events('proposal')[1].files[0].notes, ['outputs or metadata change too']);
    assert.match(results[3], /invalid notebook/);
    assert.deepEqual(sources('broken.ipynb'), []);
  });

  it('comes back byte for byte from its cells, and holds any cells that are written to it', () => {
    const pieces = ['\n', '\r', 'x', ' ', '\\', '"', '# %% [code]', '# %% [raw] a', '# %%'];
    const source = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 6 });
    const cells = fc.array(fc.tuple(fc.constantFrom('a', 'b', 'c', undefined), source), {
      maxLength: 5,
    });
    fc.assert(
      fc.property(
        cells,
        fc.constantFrom(0, 1, '\t'),
        cells,
        source,
        (before, indent, after, noise) => {
          const json = jsonOf(
            before.map(([id, text], index) => code(id, text, `out ${index}`)),
            5,
            indent,
          );
          const notebook = Notebook.parse(json);
          assert.equal(notebook.jsonWith(notebook.text), json);
          const text =
            noise + after.map(([id, source]) => cellText({ type: 'code', id, source })).join('');
          const kept = (all) => all.map(({ type, source }) => [type, source.replace(/\n+$/, '')]);
          assert.deepEqual(
            kept(Notebook.parse(notebook.jsonWith(text)).cells),
            kept(parseCells(text)),
          );
        },
      ),
      SEEDED,
    );
  });
});
