import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { findRipgrep, NOT_SOURCE_GLOBS, runRipgrep } from '../../search/ripgrep';
import { traced } from '../../util/trace';
import { NEVER_SOURCE } from '../../workspace/gitignore';
import { ancestorsOf, joinPath, pathOf } from '../../workspace/paths';
import type { Root } from '../../workspace/workspace';

// Python keeps the public certificate authorities there, in a .pem file.
const PACKAGES = 'site-packages';

function globsOf(pattern: string): string[] {
  const name = pattern.trim().replace(/\/$/, '');
  const anywhere = name.includes('/') ? name : `**/${name}`;
  return [`--iglob=${anywhere}`, `--iglob=${anywhere}/**`];
}

async function candidates(dir: string, patterns: string[]): Promise<string[]> {
  const ripgrep = findRipgrep();
  const found: string[] = [];
  if (ripgrep) {
    const globs = patterns.filter((pattern) => !pattern.startsWith('!')).flatMap(globsOf);
    const skips = [...NOT_SOURCE_GLOBS, `--glob=!${PACKAGES}`].map((glob) =>
      glob.replace('--glob', '--iglob'),
    );
    await runRipgrep(
      ripgrep,
      ['--files', '--hidden', '--no-ignore', ...globs, ...skips],
      { cwd: dir },
      (line) => found.push(line) > 0,
    );
    return found;
  }
  const folders = [''];
  for (const folder of folders) {
    for (const entry of await readdir(join(dir, folder), { withFileTypes: true }).catch(
      traced('Looking for hidden files', []),
    )) {
      if ([...NEVER_SOURCE, PACKAGES].includes(entry.name)) continue;
      (entry.isDirectory() ? folders : found).push(joinPath(folder, entry.name));
    }
  }
  return found;
}

/** The files and folders on disk that the boundary hides, and that a sandbox must hide too. */
export async function findSecrets(
  boundary: { patterns: Map<Root, string[]>; isHidden(path: string): boolean },
  roots: Root[],
): Promise<string[]> {
  const secrets = new Set<string>();
  for (const [root, patterns] of boundary.patterns) {
    if (!root.dir) continue;
    const isHidden = (relative: string): boolean =>
      boundary.isHidden(pathOf(roots, { root, relative }));
    for (const file of await candidates(root.dir, patterns)) {
      const outermost = [...ancestorsOf(file).map((folder) => `${folder}/`), file].find(isHidden);
      if (outermost) secrets.add(join(root.dir, outermost.replace(/\/$/, '')));
    }
  }
  return [...secrets];
}
