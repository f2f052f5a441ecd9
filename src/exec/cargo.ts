import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Checkout } from './checkout';

/** Then what Cargo built from a draft would pass for the real files' build, and the reverse. */
export function sharesCargoOutput(checkout: Checkout): boolean {
  const {
    CARGO_TARGET_DIR,
    CARGO_BUILD_TARGET_DIR,
    CARGO_HOME = join(homedir(), '.cargo'),
  } = process.env;
  const named = CARGO_TARGET_DIR ?? CARGO_BUILD_TARGET_DIR;
  if (named) return !checkout.has(resolve(checkout.dir, named));
  const settings = [CARGO_HOME, ...checkout.workTrees.map((tree) => join(tree, '.cargo'))].map(
    (dir) => join(dir, 'config.toml'),
  );
  return settings.filter(existsSync).some((file) => {
    const folder = /^[ \t]*(?:build\.)?target-dir\s*=\s*["'](.*)["']/m.exec(
      readFileSync(file, 'utf8'),
    )?.[1];
    return folder !== undefined && !checkout.has(resolve(file, '../..', folder));
  });
}
