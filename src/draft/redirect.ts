import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { readdir, readFile, readlink } from 'node:fs/promises';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { promisify } from 'node:util';
import { childEnvironment, type Environment } from '../shell/environment';
import { escapeRegExp } from '../util/text';
import { realLocation } from '../workspace/disk';
import { relativeInside } from '../workspace/paths';

// Editable installs and a virtual environment's scripts spell out the project's path.
const NAMES_THE_PROJECT =
  /(\.pth|\.egg-link|__editable__[^/]*\.py|pyvenv\.cfg)$|(^|\/)(\.?venv|env|node_modules)\/(\.?bin|Scripts)\/[^/]+$/;
const PRINT_SITE_FOLDERS =
  'import site; print("\\n".join(site.getsitepackages() + [site.getusersitepackages()]))';

/** A loop of links leads nowhere. */
function whereItLeads(path: string): string {
  try {
    return realLocation(path);
  } catch {
    return path;
  }
}

/** Points what would lead from a copy back to the real files at the copy instead. */
export class Redirect {
  /** Ways back that cannot be redirected. */
  readonly leaks = new Set<string>();
  private readonly mention: RegExp;

  constructor(
    private readonly root: string,
    private readonly copy: string,
  ) {
    this.mention = new RegExp(`${escapeRegExp(root)}(?![\\w.-])`, 'g');
  }

  mentionsRoot(text: string): boolean {
    return text.search(this.mention) !== -1;
  }

  text(text: string): string {
    return text.replace(this.mention, () => this.copy);
  }

  environment(env: Environment): Environment {
    return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, this.text(value)]));
  }

  /** The file's content for the copy, if it must differ. */
  async content(path: string): Promise<string | undefined> {
    if (!NAMES_THE_PROJECT.test(path)) return undefined;
    const text = await readFile(join(this.root, path), 'utf8');
    return !text.includes('\0') && this.mentionsRoot(text) ? this.text(text) : undefined;
  }

  async linkTarget(path: string): Promise<string> {
    const link = join(this.root, path);
    const target = await readlink(link);
    const written = resolve(dirname(link), target);
    if (!isAbsolute(target) && relativeInside(this.root, written) !== undefined) return target;
    const real = whereItLeads(written);
    if (relativeInside(this.root, real) !== undefined) {
      return join(this.copy, relative(this.root, real));
    }
    if (relativeInside(real, this.root) !== undefined) this.leaks.add(`the link ${path}`);
    return written;
  }

  /** An editable install in an environment outside the project is not ours to rewrite. */
  async findOutsideInstalls(): Promise<void> {
    if (!['pyproject.toml', 'setup.py'].some((name) => existsSync(join(this.root, name)))) return;
    const python = process.platform === 'win32' ? 'python' : 'python3';
    const options = { env: childEnvironment(), cwd: dirname(this.copy), timeout: 5000 };
    const printed = await promisify(execFile)(python, ['-c', PRINT_SITE_FOLDERS], options).catch(
      () => undefined,
    );
    for (const folder of printed?.stdout.trim().split(/\r?\n/) ?? []) {
      if (relativeInside(this.root, folder) !== undefined) continue;
      for (const name of await readdir(folder).catch(() => [])) {
        const text = NAMES_THE_PROJECT.test(name) ? await readFile(join(folder, name), 'utf8') : '';
        if (this.mentionsRoot(text)) this.leaks.add(`the editable install ${name}`);
      }
    }
  }
}
