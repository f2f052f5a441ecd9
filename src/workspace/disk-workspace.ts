import { existsSync, realpathSync, statSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { Problem } from '../util/errors';
import { kindOf, pruneEmptyFolders, readState, statsOf, writeState } from './disk';
import type { Change, EntryKind, FileState, Root, Stat, Workspace } from './workspace';

/** One folder on disk, with no editor in front of it. */
export class DiskWorkspace implements Workspace {
  readonly roots: Root[];
  readonly dir: string;

  constructor(
    dir: string,
    private readonly preferredEncoding?: string,
  ) {
    if (!existsSync(dir) || !statSync(dir).isDirectory()) {
      throw new Problem(`${dir} is not a folder. Name the folder of your project as the root.`);
    }
    this.dir = realpathSync.native(dir);
    this.roots = [{ name: basename(this.dir), dir: this.dir }];
  }

  async stat(path: string): Promise<Stat | undefined> {
    const stats = statsOf(join(this.dir, path));
    return stats && { kind: kindOf(stats), modified: stats.mtimeMs };
  }

  async list(folder: string): Promise<[string, EntryKind][]> {
    const entries = await readdir(join(this.dir, folder), { withFileTypes: true });
    return entries.map((entry) => [entry.name, kindOf(entry)]);
  }

  read(path: string): Promise<FileState> {
    return readState(join(this.dir, path), path);
  }

  async write({ path, next, emptyFolder = '' }: Change): Promise<void> {
    const file = join(this.dir, path);
    await writeState(file, next);
    if (next.kind === 'absent') await pruneEmptyFolders(file, join(this.dir, emptyFolder));
  }

  unsaved(): string[] {
    return [];
  }

  encoding(): string | undefined {
    return this.preferredEncoding;
  }
}
