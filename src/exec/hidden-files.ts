import { basename, join } from 'node:path';
import * as z from 'zod';
import { inSlices } from '../util/async';
import { readStored, writeWhole } from '../util/stored';
import { escapeRegExp } from '../util/text';
import { traced } from '../util/trace';
import { NEVER_SOURCE } from '../workspace/gitignore';
import { entriesIn, stampOf, statAt, TICK_MS } from '../workspace/list-tree';
import { isPythonEnvironment } from './venvs';

// Python keeps the public certificate authorities in a .pem file among its packages.
const NOT_ENTERED = [...NEVER_SOURCE, 'site-packages'];

/** A folder's stamp, its subfolders, and the names in it that a pattern might hide. */
const CachedFolder = z.tuple([z.string(), z.array(z.string()), z.array(z.string())]);
type CachedFolder = z.infer<typeof CachedFolder>;
const Stored = z.lazy(() =>
  z.object({
    version: z.literal(1),
    sieve: z.string(),
    folders: z.array(z.tuple([z.string(), CachedFolder])),
  }),
);

/**
 * Returns substrings such that every name that these gitignore patterns could match contains one,
 * and few other names do.
 */
export function tellingParts(patterns: string[]): string[] {
  const parts = patterns
    .filter((pattern) => !pattern.startsWith('!'))
    .map((pattern) => pattern.trim().replace(/\/$/, '').split('/').at(-1) ?? '')
    .map((name) => name.split(/[*?]|\[.*\]?|\\./).sort((a, b) => b.length - a.length)[0] ?? '');
  return [...new Set(parts)].filter(
    (part) => !parts.some((other) => other !== part && part.includes(other)),
  );
}

/**
 * Finds the hidden files on disk. A new name changes its folder's stamp, so only folders with a new
 * stamp are read.
 */
export class HiddenFiles {
  private known: { sieve: string; folders: Map<string, CachedFolder> } | undefined;

  /** `cache` can be deleted at any time. */
  constructor(private readonly cache: string) {}

  async find(
    trees: string[],
    patterns: string[],
    isHidden: (file: string, isFolder: boolean) => boolean,
  ): Promise<string[]> {
    const sieve = new RegExp(tellingParts(patterns).map(escapeRegExp).join('|'), 'i');
    const known = await this.foldersFor(sieve.source);
    const folders = new Map<string, CachedFolder>();
    const [queue, found] = [[...trees], [] as string[]];
    let hasNews = false;
    await inSlices(queue, (dir) => {
      const stats = statAt(dir);
      if (!stats?.isDirectory()) return;
      let folder = known.get(dir);
      if (folder?.[0] !== stampOf(stats)) {
        const isSettled = Date.now() - stats.ctimeMs > TICK_MS;
        folder = [isSettled ? stampOf(stats) : '', [], []];
        hasNews ||= isSettled;
        for (const entry of entriesIn(dir)) {
          if (entry.isDirectory()) folder[1].push(entry.name);
          else if (sieve.test(entry.name)) folder[2].push(entry.name);
        }
      }
      folders.set(dir, folder);
      const [, inner, files] = folder;
      for (const path of inner.map((name) => join(dir, name))) {
        const name = basename(path);
        const isMatch = sieve.test(name) && isHidden(path, true);
        // `.env` is also a usual name for a venv.
        if (isMatch && !isPythonEnvironment(path)) found.push(path);
        else if (!isMatch && !NOT_ENTERED.includes(name)) queue.push(path);
      }
      for (const path of files.map((name) => join(dir, name))) {
        if (isHidden(path, false) && !isPythonEnvironment(path)) found.push(path);
      }
    });
    this.known = { sieve: sieve.source, folders };
    const stored = { version: 1, sieve: sieve.source, folders: [...folders] };
    if (hasNews)
      await writeWhole(this.cache, JSON.stringify(stored)).catch(traced('Storing a cache'));
    return found;
  }

  private async foldersFor(sieve: string): Promise<Map<string, CachedFolder>> {
    if (this.known?.sieve === sieve) return this.known.folders;
    const stored = await readStored(this.cache, Stored).catch(traced('Reading a cache'));
    return new Map(stored?.sieve === sieve ? stored.folders : []);
  }
}
