import ignore, { type Ignore } from 'ignore';
import { ancestorsOf, below, joinPath } from './paths';

/** These folders are skipped whether or not a .gitignore names them. */
export const NEVER_SOURCE = ['.git', 'node_modules', '__pycache__'];

/**
 * Applies ignore rules in a workspace that may not be on a disk. Each .gitignore is read when it is
 * first needed.
 */
export class GitIgnore {
  private readonly rules = new Map<string, Promise<Ignore>>();

  constructor(private readonly readText: (path: string) => Promise<string | undefined>) {}

  /** Judges the entry alone. Callers walk downwards, and do not enter an ignored folder. */
  async ignores(path: string, isFolder: boolean): Promise<boolean> {
    if (NEVER_SOURCE.includes(path.slice(path.lastIndexOf('/') + 1))) return true;
    for (const folder of ['', ...ancestorsOf(path)].reverse()) {
      const relative = `${below(folder, path)}${isFolder ? '/' : ''}`;
      const { ignored, unignored } = (await this.rulesOf(folder)).test(relative);
      if (ignored || unignored) return ignored;
    }
    return false;
  }

  /** Judges a folder, and each one on the way to it. */
  async ignoresAlong(folder: string): Promise<boolean> {
    for (const path of folder ? [...ancestorsOf(folder), folder] : []) {
      if (await this.ignores(path, true)) return true;
    }
    return false;
  }

  private rulesOf(folder: string): Promise<Ignore> {
    const rules =
      this.rules.get(folder) ??
      this.readText(joinPath(folder, '.gitignore')).then((text) =>
        ignore({ ignorecase: false, allowRelativePaths: true }).add(text ?? ''),
      );
    this.rules.set(folder, rules);
    return rules;
  }
}
