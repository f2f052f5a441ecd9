import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseToml, valueAt } from '../text/toml';

import type { Checkout } from './checkout';

/**
 * Whether Cargo builds outside the checkout, where a draft's build would pass for that of the real
 * files, and the reverse.
 */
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
    const folder = valueAt(parseToml(readFileSync(file, 'utf8')), 'build.target-dir');
    return typeof folder === 'string' && !checkout.has(resolve(file, '../..', folder));
  });
}
