import nodePath from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { Denied, Problem } from '../util/errors';
import { realLocation } from '../workspace/disk';
import { HIDDEN_PATTERNS, isHiddenName } from '../workspace/hidden-names';
import { statAt } from '../workspace/list-tree';
import { fromDiskPath, isInGitFolder, locate, pathOf } from '../workspace/paths';
import { readOptionalText } from '../workspace/read-text';
import type { Root, Workspace } from '../workspace/workspace';

/** `remove` acts on a link itself; the others act on what it leads to. */
export type Intent = 'read' | 'change' | 'remove';

// This matches Windows devices, streams, and name endings that Windows drops.
const NO_WINDOWS_FILE = /(^|\/)(con|prn|aux|nul|com\d|lpt\d)(\.[^/]*)?(\/|$)|[<>:"|?*]|[. ](\/|$)/i;

const GRANTS_POWER =
  /(^|\/)(\.vscode\/(settings|tasks|launch|mcp)\.json|(\.cursor\/|\.)mcp\.json|\.redlineignore|redline\.json|[^/]*\.code-workspace)$/i;

export function grantsPower(path: string): boolean {
  return GRANTS_POWER.test(path);
}

/** Decides which files the agent may touch, and gives each of them one name. */
export class Boundary {
  private readonly matchers: Map<Root, Ignore>;

  private constructor(
    private readonly roots: Root[],
    readonly patterns: Map<Root, string[]>,
  ) {
    this.matchers = new Map(
      [...patterns].map(([root, lines]) => [root, ignore({ allowRelativePaths: true }).add(lines)]),
    );
  }

  /** An untrusted project may hide more files, but may not reveal any. */
  static async load(workspace: Workspace, trusted: boolean): Promise<Boundary> {
    const { roots } = workspace;
    const patterns = new Map<Root, string[]>();
    for (const root of roots) {
      const text = await readOptionalText(
        workspace,
        pathOf(roots, { root, relative: '.redlineignore' }),
      );
      const own = (text ?? '')
        .split(/\r\n?|\n/)
        .filter((line) => line.trim() && !line.startsWith('#'));
      patterns.set(root, [
        ...HIDDEN_PATTERNS,
        ...own.filter((line) => trusted || !line.startsWith('!')),
      ]);
    }
    return new Boundary(roots, patterns);
  }

  readonly isHidden = (path: string): boolean => {
    const { root, relative } = locate(this.roots, path);
    return relative !== '' && this.matchers.get(root)?.ignores(relative) === true;
  };

  /** Beyond the roots, as in the rest of a monorepo, only the usual secrets are hidden. */
  readonly hidesOnDisk = (file: string, isFolder: boolean): boolean => {
    const [path, end] = [fromDiskPath(this.roots, file), isFolder ? '/' : ''];
    if (path === undefined) return isHiddenName(nodePath.basename(file) + end);
    return locate(this.roots, path).relative !== '' && this.isHidden(path + end);
  };

  /** Whether a word in a command looks like the path of a hidden file. */
  readonly namesHidden = (word: string): boolean => {
    const path = nodePath.posix
      .normalize(word.replace(/^.*[=:]/, ''))
      .replace(/^(\.\.\/|\/|~\/)+/, '');
    return /^[^\s]+$/.test(path) && !/^\.+\/?$/.test(path) && this.isHidden(path);
  };

  /** Turns a path as a model wrote it into the workspace's name for it, or refuses. */
  resolve(input: string, intent: Intent): string {
    const written = process.platform === 'win32' ? input.replaceAll('\\', '/') : input;
    const normal = nodePath.posix
      .normalize(written)
      .replace(/(?<=.)\/$/, '')
      .replace(/^\.$/, '');
    if (normal === '' && intent === 'read') return '';

    const isForeign = normal.includes('\0') || /^(~|\$SCRATCH)(\/|$)/.test(normal);
    const path = isForeign ? undefined : this.follow(normal, intent);
    if (path === undefined) {
      throw new Denied(
        'outside-workspace',
        `${input} is outside the workspace. Give a project's file by its relative path, and a throwaway one, in a call of its own, as $SCRATCH/${nodePath.basename(normal)}.`,
      );
    }
    if (intent !== 'read' && isInGitFolder(path)) {
      throw new Denied('git-folder', `${input} is inside .git, which Redline never changes.`);
    }
    if (intent !== 'read' && process.platform === 'win32' && NO_WINDOWS_FILE.test(path)) {
      throw new Problem(`${input} cannot be the name of a file on Windows. Choose another.`);
    }
    // A link that is named `.env` is hidden too, wherever it leads.
    if (this.isHidden(path) || (!/^(\.\.|\/|[a-z]:)/i.test(normal) && this.isHidden(normal))) {
      throw new Denied(
        'hidden-file',
        `${input} is hidden from the agent, as a secret or by .redlineignore.`,
      );
    }
    return path;
  }

  private follow(path: string, intent: Intent): string | undefined {
    const { root, relative } = locate(this.roots, path);
    if (root.dir === undefined && !nodePath.isAbsolute(path)) {
      return /^\.\.(\/|$)|\\/.test(relative) ? undefined : pathOf(this.roots, { root, relative });
    }
    // A model cannot tell a composed accent in a name from a decomposed one.
    const written = nodePath.resolve(root.dir ?? '', relative);
    const forms = /\P{ASCII}/u.test(relative)
      ? [relative, relative.normalize('NFC'), relative.normalize('NFD')]
      : [];
    const file =
      forms.map((form) => nodePath.resolve(root.dir ?? '', form)).find(statAt) ?? written;
    if (intent !== 'remove' || !statAt(file)?.isSymbolicLink())
      return fromDiskPath(this.roots, realLocation(file));
    const parent = realLocation(nodePath.dirname(file));
    return fromDiskPath(this.roots, nodePath.join(parent, nodePath.basename(file)));
  }
}
