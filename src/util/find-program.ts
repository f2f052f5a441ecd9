import { delimiter, dirname, resolve } from 'node:path';
import which from 'which';

/** Looks only on the path. On Windows, `which` would try the current folder first, which may be a stranger's project. */
export function findProgram(name: string, path = process.env.PATH ?? ''): string | undefined {
  const folders = path
    .split(delimiter)
    .filter(Boolean)
    .map((folder) => resolve(folder));
  const found = which.sync(name, {
    path: folders.join(delimiter) || delimiter,
    all: true,
    nothrow: true,
  });
  return found?.find((file) => folders.includes(dirname(resolve(file))));
}
