import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';

function findPackageRoot(folder: string): string {
  const isRoot = existsSync(join(folder, 'package.json')) || dirname(folder) === folder;
  return isRoot ? folder : findPackageRoot(dirname(folder));
}

/** The same folder whether this code runs from source, the npm package or the VSIX. */
export const packageRoot: string = findPackageRoot(import.meta.dirname);

export function assetPath(...segments: string[]): string {
  return join(packageRoot, 'dist', ...segments);
}
