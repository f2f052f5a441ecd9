import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { hasCode } from '../../util/errors';
import { removeTree } from '../../util/remove-tree';
import { trace } from '../../util/trace';
import { isBehindLink, writeState } from '../../workspace/disk';
import type { GitRules } from '../../workspace/git-rules';
import { stampAt, stampOf, statAt } from '../../workspace/list-tree';
import { type FileState, fingerprint } from '../../workspace/workspace';
import { stampAsNew } from '../layer';
import { clone } from './clone';
import type { CopiedFile, CopyIndex } from './copy-index';
import type { Redirect } from './redirect';

const DRAFTED = 'drafted ';

export function originOf(state: FileState): string {
  return DRAFTED + fingerprint(state);
}

export function isDrafted({ origin }: CopiedFile): boolean {
  return origin.startsWith(DRAFTED);
}

/** Puts single files in a copy and notes them, never through a link. Make one for each sync. */
export class Placer {
  /** These folders are known not to be links. The value says whether the folder was just made. */
  private readonly folders = new Map<string, boolean>([['.', false]]);

  constructor(
    private readonly real: string,
    private readonly dir: string,
    private readonly entries: CopyIndex,
    private readonly redirect: Redirect | undefined,
  ) {}

  async folder(path: string, mode = 0o777): Promise<void> {
    if (this.folders.has(path)) return;
    await this.folder(posix.dirname(path));
    const file = join(this.dir, path);
    const stats = statAt(file);
    if (stats?.isDirectory()) {
      fs.chmodSync(file, stats.mode | 0o700);
    } else {
      if (stats) fs.rmSync(file);
      fs.mkdirSync(file, mode | 0o700);
    }
    this.entries.makeFolder(path);
    this.folders.set(path, !stats?.isDirectory());
  }

  async remove(path: string): Promise<void> {
    const file = join(this.dir, path);
    if (!isBehindLink(file) && statAt(file)) await removeTree(file);
    this.entries.delete(path);
    if (!this.folders.has(path)) return;
    for (const known of this.folders.keys()) {
      if (`${known}/`.startsWith(`${path}/`)) this.folders.delete(known);
    }
  }

  async removeFile(path: string): Promise<void> {
    if (!statAt(join(this.dir, path))?.isDirectory()) await this.remove(path);
  }

  /**
   * Copies a file from the real tree, and keeps its time unless it `isNew`. Returns false if the
   * file had to be left out.
   */
  async copy(
    path: string,
    stats: fs.Stats,
    { isNew, rules }: { isNew: boolean; rules: GitRules },
  ): Promise<boolean> {
    const [source, file] = [join(this.real, path), join(this.dir, path)];
    try {
      const folder = posix.dirname(path);
      if (!this.folders.get(folder)) await this.clear(path);
      if (stats.isSymbolicLink()) {
        if (!this.link(source, fs.readlinkSync(source), file)) return false;
      } else if (stats.isDirectory()) {
        // The real folder cannot be read, so its copy is unreadable too.
        fs.mkdirSync(file, 0);
      } else if (stats.isFile()) {
        const changed =
          this.redirect?.mayChange(source) &&
          (await this.redirect.file(source, () => rules.tracks(path)));
        if (changed === 'left out') return true;
        if (changed) fs.writeFileSync(file, changed, { mode: stats.mode, flag: 'wx' });
        else await clone(source, file, stats.size);
        // What was built from a build file has the real path in it too.
        if (!changed) this.setTime(file, isNew ? undefined : stats);
      } else {
        return true;
      }
    } catch (error) {
      if (hasCode(error, 'ENOSPC', 'EDQUOT')) throw error;
      if (hasCode(error, 'ENOENT') && !statAt(source)) return true;
      trace(`Copying ${source}`, error);
      if (!hasCode(error, 'EACCES') || process.platform === 'win32') return false;
      fs.writeFileSync(file, '', { mode: 0, flag: 'wx' });
    }
    this.entries.set(path, { origin: stampOf(stats), made: stampAt(file) ?? '' });
    return true;
  }

  /** Writes a file of the layer into the copy. */
  async write(path: string, state: FileState): Promise<void> {
    const [source, file] = [join(this.real, path), join(this.dir, path)];
    await this.folder(posix.dirname(path));
    if (state.kind === 'file' && statAt(file)?.isFile()) {
      // A dev server that watches the file must never find it missing.
      const beside = join(dirname(file), `.redline-${randomUUID()}`);
      await writeState(beside, state);
      fs.renameSync(beside, file);
    } else {
      await this.clear(path);
      if (state.kind !== 'link') await writeState(file, state);
      else if (!this.link(source, state.target, file)) return;
    }
    await stampAsNew(file, source);
    this.entries.set(path, { origin: originOf(state), made: stampAt(file) ?? '' });
  }

  private async clear(path: string): Promise<void> {
    await this.folder(posix.dirname(path));
    if (statAt(join(this.dir, path))) await this.remove(path);
  }

  private link(source: string, written: string, file: string): boolean {
    const target = this.redirect ? this.redirect.linkTarget(source, written) : written;
    if (target === undefined) return false;
    // On Windows only a junction needs no privilege.
    const isFolder = fs.existsSync(source) && fs.statSync(source).isDirectory();
    fs.symlinkSync(target, file, isFolder ? 'junction' : 'file');
    return true;
  }

  private setTime(file: string, like: fs.Stats | undefined): void {
    const now = Date.now();
    fs.utimesSync(file, (like?.atimeMs ?? now) / 1000, (like?.mtimeMs ?? now) / 1000);
  }
}
