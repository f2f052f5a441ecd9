import { existsSync, readdirSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { traced } from '../util/trace';
import { realLocation } from '../workspace/disk';
import type { Checkout } from './checkout';

export function isPythonEnvironment(dir: string): boolean {
  return existsSync(join(dir, 'pyvenv.cfg')) || existsSync(join(dir, 'conda-meta'));
}

function linksIn(dir: string): string[] {
  return readdirSync(dir, { withFileTypes: true })
    .filter((entry) => entry.isSymbolicLink() && existsSync(join(dir, entry.name)))
    .map(({ name }) => join(dir, name));
}

/**
 * Finds the Python environments outside the checkout that a command may use: active, linked, or
 * named in its text.
 */
export function pythonEnvironments(checkout: Checkout, text: string): string[] {
  const { PATH = '', VIRTUAL_ENV = '', CONDA_PREFIX = '' } = process.env;
  const named = text.match(/(?<![^\s'"=;&|(])[^\s'"=;&|(]+(?=[\\/](bin|Scripts)[\\/])/g) ?? [];
  try {
    const candidates = [
      ...[VIRTUAL_ENV, CONDA_PREFIX, ...PATH.split(delimiter).map(dirname)].filter(isAbsolute),
      ...named.map((path) => resolve(checkout.dir, path)),
      ...linksIn(checkout.dir),
    ];
    const found = candidates.filter(isPythonEnvironment).map(realLocation);
    return [...new Set(found)].filter((dir) => !checkout.has(dir));
  } catch (error) {
    return traced("Looking for Python's environments", [])(error);
  }
}
