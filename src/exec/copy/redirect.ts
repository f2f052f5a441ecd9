import { isUtf8 } from 'node:buffer';
import { readdirSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { NOT_SOURCE_GLOBS, runRipgrep } from '../../search/ripgrep';
import type { Environment } from '../../util/environment';
import { realLocation } from '../../workspace/disk';
import { statAt } from '../../workspace/list-tree';
import { isInGitFolder, isWithin, relativeInside } from '../../workspace/paths';
import { pointedAt } from '../../workspace/repository';
import type { FileState } from '../../workspace/workspace';
import type { Checkout } from '../checkout';
import { isPythonEnvironment } from '../venvs';
import { patternOf, Respelling } from './spelling';

const GIT_POINTER = /^(\.git|gitdir|commondir)$/;
const GIT_SETTINGS = /^(config|config\.worktree|alternates)$/;
// Installs and builds spell out the project's path in these files.
const INSTALLED =
  /\.(pth|egg-link)$|^_+editable.*\.py$|^(pyvenv\.cfg|\.modules\.yaml|\.pnpm-workspace-state.*)$/;
const BUILT =
  /\.(make|cmake|ninja|d|rsp|la|pc|nuget\.\w+\.\w+)$|^(Makefile2?|CMakeCache\.txt|link\.txt|TargetDirectories\.txt|DartConfiguration\.tcl|compile_commands\.json|config\.status|project\.assets\.json)$/;
// Cargo judges a build by these files alone, though it compiles the project's path into tests.
const CARGO_SOURCES = /[\\/]\.fingerprint[\\/][^\\/]+[\\/]dep-[^\\/]+$/;
const ABSOLUTE_PATH = /(?<=^|[^\w./-]|\W-[A-Za-z])\/[\w.@+/-]+/g;
const PROGRAMS = /^(\.bin|bin|Scripts)$/;
// A Windows script's launcher finds the interpreter in a line before the archive at its end.
const LAUNCHER_LINE = /#!"?([^\r\n"\0#]+?\.exe)"?(?=[^\r\n]*[\r\n]+PK)/;

const IN_SOURCES = [
  '--no-require-git',
  '--no-ignore-parent',
  '--glob=!*.{md,rst,log}',
  '--glob=!.{vscode,idea,claude}',
  // A package's record of where it came from leads nowhere.
  '--glob=!*.{dist,egg}-info',
];
// These build files are ignored, but they tell a build where its sources lie.
const IN_BUILD_FILES = ['--no-ignore', '--glob={CMakeCache.txt,build.ninja,Makefile}'];
const IN_LOCAL_SETTINGS = [
  '--no-ignore',
  '--max-depth=2',
  '--glob=*.{json,yaml,yml,toml,ini,cfg,conf,properties,js,cjs,mjs,py}',
  '--glob=!{.*,coverage,htmlcov,target}/',
  '--glob=!{coverage,.package-lock}*.json',
];

/** Lists the links in a folder's node_modules, which can lead back after `npm link` both ways. */
function modulesLinkedIn(dir: string): string[] {
  const inside = (folder: string): string[] =>
    statAt(folder)?.isDirectory() ? readdirSync(folder).map((name) => join(folder, name)) : [];
  return inside(join(dir, 'node_modules'))
    .flatMap((path) => (basename(path).startsWith('@') ? inside(path) : path))
    .filter((path) => statAt(path)?.isSymbolicLink());
}

/** A loop of links leads nowhere. */
function whereItLeads(path: string): string {
  try {
    return realLocation(path);
  } catch {
    return path;
  }
}

/**
 * In a copy at another path, points whatever would lead back to the real files at the copy instead.
 */
export class Redirect {
  readonly forth: Respelling;
  private readonly backwards: Respelling;
  private readonly resolved = new Map<string, string>();

  constructor(
    private readonly checkout: Checkout,
    readonly pairs: [real: string, copy: string][],
  ) {
    this.forth = new Respelling(pairs);
    this.backwards = new Respelling(pairs.map(([real, copy]) => [copy, real]));
  }

  /** Returns a real file's path in the copy, or undefined if it lies outside the copied trees. */
  inCopy(file: string): string | undefined {
    const [real, copy] = this.pairs.find(([tree]) => isWithin(tree, file)) ?? [];
    return real && copy && join(copy, relativeInside(real, file) ?? '');
  }

  /** Returns what a command wrote, as it would have been written in the real checkout. */
  back(state: FileState): FileState {
    if (state.kind === 'link') return { ...state, target: this.backwards.apply(state.target) };
    if (state.kind !== 'file' || !isText(state.bytes)) return state;
    const text = state.bytes.toString();
    if (!this.backwards.finds(text)) return state;
    return { ...state, bytes: Buffer.from(this.backwards.apply(text)) };
  }

  environment(env: Environment): Environment {
    return Object.fromEntries(
      Object.entries(env).map(([name, value]) => [name, this.forth.apply(value)]),
    );
  }

  /** Whether a file may need rewriting for the copy, judged quickly by its path alone. */
  mayChange(source: string): boolean {
    const name = basename(source);
    const byName = [GIT_POINTER, GIT_SETTINGS, INSTALLED, BUILT].some((kind) => kind.test(name));
    return byName || CARGO_SOURCES.test(source) || PROGRAMS.test(basename(dirname(source)));
  }

  /** Returns the file's content for the copy, if that must differ from the real content. */
  async file(
    source: string,
    isTracked: () => Promise<boolean>,
  ): Promise<Buffer | 'left out' | undefined> {
    const [name, folder] = [basename(source), dirname(source)];
    // Only the project's own crates list their sources, and without that list they are built anew.
    if (CARGO_SOURCES.test(source))
      return (await readFile(source)).includes('.rs') ? Buffer.alloc(0) : undefined;
    const isGits = this.isGitData(source);
    if (isGits && GIT_POINTER.test(name) && !/[\\/]refs[\\/]/.test(source)) {
      // Git must not find its way to a repository or a worktree that is not copied.
      const target = this.inCopy(pointedAt(source))?.replaceAll('\\', '/');
      return target ? Buffer.from(`${name === '.git' ? 'gitdir: ' : ''}${target}\n`) : 'left out';
    }
    const isProgram =
      basename(folder) === '.bin' ||
      (PROGRAMS.test(basename(folder)) && isPythonEnvironment(dirname(folder)));
    const isBuilt = BUILT.test(name) && !/[\\/](node_modules|site-packages)[\\/]/.test(source);
    if (!(isGits ? GIT_SETTINGS.test(name) : isProgram || isBuilt || INSTALLED.test(name)))
      return undefined;
    const bytes = await readFile(source);
    const changed = isText(bytes)
      ? this.inText(bytes)
      : isProgram
        ? this.inLauncher(bytes)
        : undefined;
    return changed && (isGits || !(await isTracked())) ? changed : undefined;
  }

  /**
   * Returns a link's target in the copy, or undefined if the link would lead to the real files or
   * their repository.
   */
  linkTarget(link: string, target: string): string | undefined {
    const written = resolve(dirname(link), target);
    const tree = this.checkout.trees.find((dir) => isWithin(dir, link)) ?? link;
    const climbs = resolve(dirname(link), /^(\.\.([\\/]|$))*/.exec(target)?.[0] ?? '');
    if (!isAbsolute(target) && isWithin(tree, written) && isWithin(tree, climbs)) return target;
    const real = whereItLeads(written);
    const leadsBack =
      this.isGitData(link) ||
      this.checkout.trees.some((dir) => isWithin(real, dir)) ||
      (!this.checkout.has(real) &&
        modulesLinkedIn(real).some((path) => this.checkout.has(whereItLeads(path))));
    return this.inCopy(written) ?? this.inCopy(real) ?? (leadsBack ? undefined : written);
  }

  /** Finds a file in the copy that still names the real files. */
  async findMention(ripgrep: string): Promise<string | undefined> {
    const trees = this.checkout.workTrees;
    const flags = process.platform === 'win32' ? ['--ignore-case'] : [];
    const patterns = trees.map(
      (tree) => `--regexp=(^|[^\\w.-]|-[A-Za-z])${patternOf(tree)}([^\\w.-]|$)`,
    );
    let found: string | undefined;
    for (const tree of trees) {
      for (const filters of [IN_SOURCES, IN_BUILD_FILES, IN_LOCAL_SETTINGS]) {
        if (found) return found;
        const args = [
          '--files-with-matches',
          '--hidden',
          ...flags,
          ...filters,
          ...NOT_SOURCE_GLOBS,
          ...patterns,
          '.',
        ];
        await runRipgrep(ripgrep, args, { cwd: this.inCopy(tree) ?? '' }, (line) => {
          found = this.checkout.nameOf(join(tree, line));
          return false;
        });
      }
    }
    return found;
  }

  private isGitData(file: string): boolean {
    return this.checkout.isGitData(file) || isInGitFolder(this.checkout.nameOf(file));
  }

  private inText(bytes: Buffer): Buffer | undefined {
    const text = bytes.toString();
    const changed = this.forth
      .apply(text)
      .replace(ABSOLUTE_PATH, (path) => this.throughLinks(path));
    return changed === text ? undefined : Buffer.from(changed);
  }

  /** A build that was set up through a link to the project names it by that link. */
  private throughLinks(path: string): string {
    const known = this.resolved.get(path) ?? this.inCopy(whereItLeads(path)) ?? path;
    this.resolved.set(path, known);
    return known !== path && path.endsWith('/') ? `${known}/` : known;
  }

  /** Rewrites the interpreter's path in a launcher, which pip writes for each script on Windows. */
  private inLauncher(bytes: Buffer): Buffer | undefined {
    const match = LAUNCHER_LINE.exec(bytes.toString('latin1'));
    const interpreter = Buffer.from(match?.[1] ?? '', 'latin1').toString();
    if (!match || !this.forth.finds(interpreter)) return undefined;
    const line = Buffer.from(`#!"${this.forth.apply(interpreter)}"`);
    return Buffer.concat([
      bytes.subarray(0, match.index),
      line,
      bytes.subarray(match.index + match[0].length),
    ]);
  }
}

function isText(bytes: Buffer): boolean {
  return !bytes.includes(0) && isUtf8(bytes);
}
