import { existsSync, readdirSync } from 'node:fs';
import { isAbsolute, join, parse, resolve, sep } from 'node:path';
import { programName, type Word } from '../../exec/shell/script';
import type { ShellCommand } from '../../exec/shell/survey';
import { nameMatcher } from '../../text/glob';
import { realLocation } from '../../workspace/disk';
import { statAt } from '../../workspace/list-tree';
import { isWithin } from '../../workspace/paths';

/** What the rules may know of the disk. */
export interface Disk {
  roots: string[];
  scratchpad: string | undefined;
  hides(file: string, isFolder: boolean): boolean;
  /** Lists everything that is hidden in the workspace. */
  findHidden(): Promise<string[]>;
  /** Lists the ids of the objects in which a repository holds hidden files. */
  findHiddenInGit(top: string): Promise<string[]>;
  /** Whether a file that is not hidden, such as .npmrc, holds credentials. */
  holdsCredentials(file: string): boolean;
}

const MAX_MATCHES = 5000;
const MAX_FOLDERS = 20;
const MOVES = /^(cd|pushd|popd|chdir|sl|set-location|push-location|pop-location)$/;

function namesForGlob(dir: string): string[] {
  try {
    return ['.', '..', ...readdirSync(dir)];
  } catch {
    return [];
  }
}

/** Links are followed at each step, as the system does: `link/..` is not where the link lies. */
function step(dir: string, name: string): string {
  try {
    return realLocation(join(dir, name));
  } catch {
    return parse(dir).root;
  }
}

/**
 * The folders that a command line may be in by one of its parts, from which that part's paths are
 * resolved.
 */
export class WorkingDirs {
  constructor(
    readonly disk: Disk,
    /** This is undefined after a `cd` that cannot be followed. */
    readonly folders: string[] | undefined,
  ) {}

  /**
   * Returns the files that a word may name, with links resolved, or undefined if that cannot be
   * told.
   */
  filesOf({ text, computed, isGlob }: Word): string[] | undefined {
    if (computed || text.startsWith('~') || (isGlob && text.includes('[:'))) return undefined;
    const start = isAbsolute(text) ? resolve(parse(text).root) : undefined;
    const names = text.slice(parse(text).root.length).split(sep === '/' ? '/' : /[\\/]/);
    let files = start ? [start] : this.folders;
    for (const name of names) {
      const matches =
        isGlob && /[*?[]/.test(name)
          ? nameMatcher(sep === '/' ? name : name.toLowerCase())
          : undefined;
      // PowerShell's wildcards match dot files, and in any case.
      const isShown = (own: string): boolean =>
        sep === '/' ? !own.startsWith('.') || name.startsWith('.') : !/^\.\.?$/.test(own);
      const isMatch = (own: string): boolean =>
        isShown(own) && matches?.(sep === '/' ? own : own.toLowerCase()) === true;
      files = files?.flatMap((dir) =>
        (matches ? namesForGlob(dir).filter(isMatch) : [name]).map((own) => step(dir, own)),
      );
      if ((files?.length ?? 0) > MAX_MATCHES) return undefined;
    }
    return files;
  }

  isOwn(file: string): boolean {
    return this.disk.roots.some((root) => isWithin(root, file)) || this.isScratch(file);
  }

  isScratch(file: string): boolean {
    return this.disk.scratchpad !== undefined && isWithin(this.disk.scratchpad, file);
  }

  /** Whether all that the word names lies in the scratchpad. */
  namesScratch(word: Word): boolean {
    const files = this.filesOf(word);
    return (
      files !== undefined &&
      !word.text.startsWith('-') &&
      (files.length > 0
        ? files
        : (this.folders ?? ['']).map((dir) => resolve(dir, word.text))
      ).every((file) => this.isScratch(file))
    );
  }

  at(folder: Word): WorkingDirs {
    return new WorkingDirs(this.disk, this.filesOf(folder));
  }

  /** Returns the working directories for the parts that follow this one. */
  after({ words: [program, ...args], isCertain }: ShellCommand): WorkingDirs {
    if (!MOVES.test(programName(program))) return this;
    const [target, ...others] = args.filter(({ text }) => text !== '--');
    const mayRepeat = !isCertain && target?.text.includes('..');
    const isPlain =
      target &&
      others.length === 0 &&
      !/^[-+]/.test(target.text) &&
      !mayRepeat &&
      !process.env.CDPATH;
    const found = isPlain ? this.filesOf(target) : undefined;
    if (!found || !this.folders) return new WorkingDirs(this.disk, undefined);
    const succeeds =
      isCertain &&
      found.length === this.folders.length &&
      found.every((dir) => dir === this.disk.scratchpad || statAt(dir)?.isDirectory());
    const folders = [...new Set([...found, ...(succeeds ? [] : this.folders)])];
    return new WorkingDirs(this.disk, folders.length <= MAX_FOLDERS ? folders : undefined);
  }

  get existingFolders(): string[] {
    return this.folders?.filter(existsSync) ?? [];
  }
}
