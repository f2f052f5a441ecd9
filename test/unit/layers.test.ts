import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join, relative, resolve, sep } from 'node:path';
import { packageRoot } from '../../src/util/assets';

const LOWEST_FIRST =
  'util text workspace code changes search exec checks model web chat policy draft project tools mcp agent session tasks library webview cli vscode index.ts'.split(
    ' ',
  );

describe('the source', () => {
  it('imports run one way: each folder uses only those below it', () => {
    const source = join(packageRoot, 'src');
    const rank = (file) => LOWEST_FIRST.indexOf(relative(source, file).split(sep)[0]);
    const files = readdirSync(source, { recursive: true }).filter((name) => /\.tsx?$/.test(name));
    const upward = files.flatMap((name) => {
      const file = join(source, name);
      const imports = [
        ...readFileSync(file, 'utf8').matchAll(/(?:from |import\()'(\.[^']+)'/g),
      ].map((match) => match[1]);
      return imports
        .filter((path) => rank(resolve(file, '..', path)) > rank(file))
        .map((path) => `${name}: ${path}`);
    });
    assert.deepEqual(upward, []);
  });
});
