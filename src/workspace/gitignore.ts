import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { decode } from '../text/encoding';
import { traced } from '../util/trace';
import { ancestorsOf, below, joinPath } from './paths';

/** Skipped whether or not a .gitignore names them. */
export const NEVER_SOURCE = ['.git', 'node_modules', '__pycache__'];

/** Answers as git would, reading each folder's .gitignore when it is first needed. */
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

/** Reads each .gitignore from the first of the folders that has it. */
export function ignoreRules(...folders: string[]): GitIgnore {
  return new GitIgnore(async (path) => {
    for (const folder of folders) {
      const bytes = await readFile(join(folder, path)).catch(traced(`Reading ${path}`));
      if (bytes) return decode(bytes)?.text;
    }
    return undefined;
  });
}
