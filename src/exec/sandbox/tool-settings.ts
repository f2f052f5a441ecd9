import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { sha256 } from '../../util/hash';
import { withoutCredentials } from '../../util/secrets/values';
import { traced } from '../../util/trace';

const INCLUDES = /^[ \t]*(path|excludesfile|attributesfile|template)[ \t]*=[ \t]*"?([^"\r\n]+)/gim;

/** A file of the user's settings. `copy` stands in for it if it holds credentials. */
export interface SettingsFile {
  path: string;
  copy?: string;
}

/** Git's settings can name other files, such as one with the user's address for work. */
function includedBy(path: string, text: string): string[] {
  if (!/git/.test(path)) return [];
  return [...text.matchAll(INCLUDES)].map(([, , named = '']) =>
    resolve(dirname(path), named.trim().replace(/^~(?=\/)/, homedir)),
  );
}

/**
 * Returns the settings files that exist. Copies are written to `folder`, which no command can
 * reach.
 */
export function settingsAmong(paths: string[], folder: string): SettingsFile[] {
  const all = new Set(paths);
  const found: SettingsFile[] = [];
  for (const path of all) {
    try {
      if (!statSync(path, { throwIfNoEntry: false })?.isFile()) continue;
      const text = readFileSync(path, 'utf8');
      for (const other of includedBy(path, text)) all.add(other);
      const safe = withoutCredentials(text);
      const copy =
        safe === text ? undefined : join(folder, sha256(safe).slice(0, 16) + basename(path));
      if (copy && !existsSync(copy)) {
        mkdirSync(folder, { recursive: true, mode: 0o700 });
        writeFileSync(copy, safe, { mode: 0o600 });
      }
      found.push({ path, copy });
    } catch (error) {
      traced(`Reading ${path}`)(error);
    }
  }
  return found;
}
