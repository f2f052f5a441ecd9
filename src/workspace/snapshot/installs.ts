import { join, posix } from 'node:path';
import { namesIn, stampAt } from '../list-tree';
import { diskPath } from '../paths';
import type { Root } from '../workspace';

const MANIFESTS = ['package.json', 'pyproject.toml', 'requirements.txt'];
// Each package manager rewrites its record whenever it installs.
const RECORDS = ['.package-lock.json', '.modules.yaml', '.yarn-integrity', '.yarn-state.yml'];

/** Lists the folders in which a project's dependencies may be installed. */
export function projectFolders(roots: Root[], paths: Iterable<string>): string[] {
  const folders = new Set(roots.flatMap(({ dir }) => dir ?? []));
  for (const path of paths) {
    if (!MANIFESTS.some((name) => path.endsWith(name))) continue;
    const dir = diskPath(roots, posix.dirname(path));
    if (dir) folders.add(dir);
  }
  return [...folders].sort();
}

function pythonPackagesIn(venv: string): string[] {
  const libraries = ['Lib', ...namesIn(join(venv, 'lib')).map((name) => `lib/${name}`)];
  return libraries
    .flatMap((library) => namesIn(join(venv, library, 'site-packages')))
    .filter((name) => name.endsWith('.dist-info'))
    .sort();
}

/** Returns a text that an install changes, whoever runs it. It is empty where nothing is installed. */
export function installedIn(folders: string[]): string {
  return folders
    .flatMap((dir) => [
      ...RECORDS.flatMap((name) => stampAt(join(dir, 'node_modules', name)) ?? []),
      ...['.venv', 'venv'].flatMap((name) => pythonPackagesIn(join(dir, name))),
    ])
    .join('\n');
}
