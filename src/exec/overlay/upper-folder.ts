import { chmod, lstat, mkdir, readdir, rename, rm, rmdir } from 'node:fs/promises';
import { join } from 'node:path';
import { newId } from '../../util/hash';
import { removeMisnamed } from '../../util/remove-tree';
import { kindOf, readState } from '../../workspace/disk';
import type { GitRules } from '../../workspace/git-rules';
import { statAt } from '../../workspace/list-tree';
import { below, joinPath } from '../../workspace/paths';
import { ABSENT, type EntryKind } from '../../workspace/workspace';
import { misnamed, type Touched } from '../layer';
import type { Content } from '../place';

export interface OverlayParts {
  root: string;
  upper: string;
  /** These files come from the layer. */
  files: Content;
  hidden: Set<string>;
  rules: GitRules;
  /** Returns the paths that cannot be seen through the mounted overlay. */
  findInvisible(paths: string[]): Promise<string[]>;
}

/** Reads what a command did out of an overlay's upper folder, and removes it from there. */
export class UpperFolder {
  private readonly touched: Touched = new Map();
  /**
   * Maps each folder that also exists below to the names there that the upper folder does not
   * cover.
   */
  private readonly shared = new Map<string, string[]>();

  constructor(private readonly parts: OverlayParts) {}

  async collect(): Promise<Touched> {
    await this.visit('');
    await this.findReplacedFolders();
    for (const folder of [...this.shared.keys()].reverse()) {
      await rmdir(join(this.parts.upper, folder)).catch(() => {});
    }
    return this.touched;
  }

  private async visit(folder: string): Promise<void> {
    const { upper } = this.parts;
    // A command may have left the folder read-only.
    await chmod(join(upper, folder), (await lstat(join(upper, folder))).mode | 0o700);
    const entries = await readdir(join(upper, folder), { withFileTypes: true });
    if (entries.length === 0 && folder === '') return;
    const lower = await this.lowerEntries(folder);
    const covered = new Set(entries.map(({ name }) => name));
    const uncovered = [...lower.keys()].filter((name) => !covered.has(name));
    if (folder !== '' && lower.size > 0) this.shared.set(folder, uncovered);

    for (const entry of entries) {
      const path = joinPath(folder, entry.name);
      const wasFolder = lower.get(entry.name) === 'folder';
      const isWhiteout = entry.isCharacterDevice();
      if (await this.parts.rules.ignores(path, entry.isDirectory() || (isWhiteout && wasFolder)))
        continue;
      if (entry.name.includes('\ufffd') && !statAt(join(upper, path))) {
        this.touched.set(path, misnamed(path));
        await removeMisnamed(join(upper, folder));
        continue;
      }
      if (lower.has(entry.name) && !(wasFolder && entry.isDirectory())) {
        await this.markDeleted(path, wasFolder);
      }
      if (entry.isDirectory()) {
        await this.visit(path);
        continue;
      }
      const file = join(upper, path);
      if (entry.isFile() || entry.isSymbolicLink()) {
        this.touched.set(path, await readState(file, path).catch((error) => error));
      }
      await rm(file, { force: true });
    }
  }

  /** Lists a folder as the command found it: the real folder with the layer on top. */
  private async lowerEntries(folder: string): Promise<Map<string, EntryKind>> {
    const dir = join(this.parts.root, folder);
    const isFolder = (await lstat(dir).catch(() => undefined))?.isDirectory();
    const real = isFolder ? await readdir(dir, { withFileTypes: true }).catch(() => []) : [];
    // A name that is not UTF-8 cannot be looked for, and would be taken for deleted.
    const shown = real.filter(
      ({ name }) => !this.parts.hidden.has(joinPath(folder, name)) && !name.includes('\ufffd'),
    );
    const entries = new Map(shown.map((entry) => [entry.name, kindOf(entry)]));
    const layered = [...this.parts.files].sort(
      ([, a], [, b]) => Number(b.kind === 'absent') - Number(a.kind === 'absent'),
    );
    for (const [path, { kind }] of layered) {
      const [name, ...deeper] = below(folder, path)?.split('/') ?? [];
      if (name && kind !== 'absent') entries.set(name, deeper.length > 0 ? 'folder' : kind);
      else if (name && deeper.length === 0) entries.delete(name);
    }
    return entries;
  }

  private async markDeleted(path: string, isFolder: boolean): Promise<void> {
    if (await this.parts.rules.ignores(path, isFolder)) return;
    if (!isFolder) {
      this.touched.set(path, ABSENT);
      return;
    }
    for (const [name, kind] of await this.lowerEntries(path)) {
      await this.markDeleted(joinPath(path, name), kind === 'folder');
    }
  }

  /**
   * A folder that was deleted and made again hides all that lies below it. Only an extended
   * attribute says so, which Node cannot read, so one name from each folder is looked for.
   */
  private async findReplacedFolders(): Promise<void> {
    const probes = new Map<string, string>();
    for (const [folder, names] of this.shared) {
      const lower = await this.lowerEntries(folder);
      const name = names.find((candidate) => lower.get(candidate) !== 'folder') ?? names[0];
      if (name) probes.set(joinPath(folder, name), folder);
    }
    const invisible = probes.size > 0 ? await this.parts.findInvisible([...probes.keys()]) : [];
    for (const probe of invisible) {
      const folder = probes.get(probe) ?? '';
      const lower = await this.lowerEntries(folder);
      // The user may have deleted the probed file just now.
      if (!lower.has(below(folder, probe) ?? '')) continue;
      for (const name of this.shared.get(folder) ?? []) {
        await this.markDeleted(joinPath(folder, name), lower.get(name) === 'folder');
      }
      await this.makeOrdinary(join(this.parts.upper, folder));
    }
  }

  private async makeOrdinary(dir: string): Promise<void> {
    const aside = `${dir}.${newId()}`;
    await rename(dir, aside);
    await mkdir(dir);
    for (const name of await readdir(aside)) await rename(join(aside, name), join(dir, name));
    await rmdir(aside);
  }
}
