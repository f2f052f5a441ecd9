import { readdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { ifMissing } from '../util/errors';

const OUTPUT_FOLDERS = ['dist', 'build', 'out', 'lib', 'dist/cjs', 'dist/esm'];

/**
 * Finds what the user's last build made from a source that is now deleted, such as `dist/a/b.js`
 * from `src/a/b.ts`. Build tools leave that output behind, where it would stand in for the source.
 * Paths are below `dir`.
 */
export async function oldOutputOf(dir: string, deleted: string): Promise<string[]> {
  const { dir: folder, name: stem } = posix.parse(deleted);
  const segments = folder.split('/').filter(Boolean);
  const folders = segments.flatMap((_, at) =>
    OUTPUT_FOLDERS.flatMap((output) => [
      posix.join(...segments.toSpliced(at, 1, output)),
      posix.join(...segments.toSpliced(at, 0, output)),
    ]),
  );
  const found: string[] = [];
  for (const candidate of new Set(segments.length > 0 ? folders : OUTPUT_FOLDERS)) {
    const entries =
      (await readdir(join(dir, candidate), { withFileTypes: true }).catch(ifMissing)) ?? [];
    const alike = entries.filter(
      (entry) =>
        entry.isFile() &&
        /^(\.d)?\.\w+(\.map)?$/.test(entry.name.slice(stem.length)) &&
        entry.name.startsWith(stem),
    );
    found.push(...alike.map(({ name }) => `${candidate}/${name}`));
  }
  return found;
}
