import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join, posix, sep } from 'node:path';
import { packageRoot } from '../../src/util/assets';

const LOWEST_FIRST =
  'util text workspace code changes search exec checks proof model web chat policy draft project tools mcp agent host hook session tasks library webview cli vscode index'.split(
    ' ',
  );

const source = join(packageRoot, 'src');
/** Each module's text, by its path below `src` without the ending. */
const modules = new Map(
  readdirSync(source, { recursive: true })
    .filter((name) => /\.tsx?$/.test(name))
    .map((name) => [
      name.replaceAll(sep, '/').replace(/\.tsx?$/, ''),
      readFileSync(join(source, name), 'utf8'),
    ]),
);

function importsOf(name) {
  const paths = [...(modules.get(name) ?? '').matchAll(/(?:from |import\()'(\.[^']+)'/g)];
  return paths.map(([, path]) => posix.join(name, '..', path));
}

describe('the source', () => {
  it('imports run one way: each folder uses only those below it', () => {
    const rank = (name) => LOWEST_FIRST.indexOf(name.split('/')[0]);
    const wrong = [...modules.keys()].filter(
      (name) => rank(name) === -1 || importsOf(name).some((other) => rank(other) > rank(name)),
    );
    assert.deepEqual(wrong, []);
  });

  it('has no file that imports in a circle, types included', () => {
    const cleared = new Set();
    const visit = (name, trail) => {
      assert.ok(!trail.includes(name), [...trail.slice(trail.indexOf(name)), name].join(' → '));
      if (cleared.has(name)) return;
      for (const other of importsOf(name)) visit(other, [...trail, name]);
      cleared.add(name);
    };
    for (const name of modules.keys()) visit(name, []);
  });

  it('gives each name of a type one meaning', () => {
    // The public types repeat some names on purpose, for the same things.
    const names = [...modules]
      .filter(([name]) => name !== 'library/types')
      .flatMap(
        ([, text]) => text.match(/(?<=^(export )?(abstract )?(interface|type|class) )\w+/gm) ?? [],
      );
    assert.deepEqual(
      names.filter((name, index) => names.indexOf(name) !== index),
      [],
    );
  });
});
