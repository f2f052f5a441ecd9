import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

function findPackageRoot(folder: string): string {
  const isRoot = existsSync(join(folder, 'package.json')) || dirname(folder) === folder;
  return isRoot ? folder : findPackageRoot(dirname(folder));
}

/**
 * The package root is the same folder whether this code runs from source, the npm package or the
 * VSIX.
 */
export const packageRoot: string = findPackageRoot(import.meta.dirname);

const loaded = new Map<string, unknown>();

/** Loads a module from the built files when it is first needed. */
export function requireAsset<T>(...segments: string[]): T {
  const file = assetPath(...segments);
  if (!loaded.has(file)) loaded.set(file, createRequire(file)(file));
  return loaded.get(file) as T;
}

export function assetPath(...segments: string[]): string {
  return join(packageRoot, 'dist', ...segments);
}
