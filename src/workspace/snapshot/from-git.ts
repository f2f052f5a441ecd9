import { mkdir, mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { removeTree } from '../../util/remove-tree';
import { traced } from '../../util/trace';
import { readState } from '../disk';
import { git } from '../git';
import type { FileState } from '../workspace';
import type { FileVersion, ScannedFolder } from './file';

/** Git converts line endings, and may not give back those that the file had. The size tells which it had. */
function withEitherEnding(bytes: Buffer): Buffer[] {
  const text = bytes.toString('latin1');
  return [
    bytes,
    ...['\n', '\r\n'].map((end) => Buffer.from(text.replace(/\r?\n/g, end), 'latin1')),
  ];
}

/**
 * Has git check out these files of one folder, through an index of their own, so that filters such
 * as Git LFS apply. A file that git cannot give back as it was is left out.
 */
export async function readFromGit(
  { dir, prefix }: ScannedFolder,
  files: Map<string, FileVersion>,
  scratch: string,
): Promise<Map<string, FileState>> {
  const states = new Map<string, FileState>();
  const below = (await git(dir, ['rev-parse', '--show-prefix'])).replace(/\n$/, '');
  const nameOf = (path: string): string => below + path.slice(prefix.length);
  await mkdir(scratch, { recursive: true, mode: 0o700 });
  const folder = await mkdtemp(join(scratch, 'from-git-'));
  try {
    const env = { GIT_INDEX_FILE: join(folder, 'index') };
    const entries = [...files].map(([path, { inGit }]) => `${inGit?.entry}\t${nameOf(path)}\0`);
    const fill = [
      '-c',
      'core.splitIndex=false',
      '-c',
      `core.hooksPath=${folder}`,
      'update-index',
      '-z',
      '--index-info',
    ];
    await git(dir, fill, undefined, env, entries.join(''));
    await git(dir, ['checkout-index', '--all', `--prefix=${folder}/files/`], undefined, env).catch(
      traced('Asking git for old content'),
    );
    for (const [path, { size, mode }] of files) {
      const state = await readState(join(folder, 'files', nameOf(path)), path).catch(
        traced(`Reading ${path}`),
      );
      if (state?.kind === 'link') states.set(path, state);
      if (state?.kind !== 'file') continue;
      const bytes = withEitherEnding(state.bytes).find(({ length }) => length === size);
      if (bytes) states.set(path, { kind: 'file', bytes, mode: mode & 0o7777 });
    }
    return states;
  } finally {
    await removeTree(folder);
  }
}
