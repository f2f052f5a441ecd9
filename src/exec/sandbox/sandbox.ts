import { readdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { type Environment, scrubbedEnvironment } from '../../util/environment';
import { ifMissing } from '../../util/errors';
import { removeTree } from '../../util/remove-tree';
import type { Launch } from '../process/process-tree';

/** What a sandboxed command may see and change. Everything else is read-only. */
export interface Access {
  cwd: string;
  writable: string[];
  /** Mounts that take the place of a folder. Only a sandbox with `hasOverlay` takes them. */
  overlay?: { dir: string; mounts: string[] };
  /** Exceptions inside what is writable. */
  readOnly: string[];
  hidden: string[];
  /** A folder of its own for temporary files. */
  temp: string;
  network: boolean;
}

export interface Sandbox {
  hasOverlay: boolean;
  wrap(argv: string[], access: Access): Launch;
}

const CREDENTIALS = [
  '.ssh .gnupg .aws .azure .kube .docker .password-store .terraform.d .oci',
  '.netrc .npmrc .pypirc .git-credentials .pgpass .vault-token .bash_history .zsh_history',
  '.cargo/credentials.toml .m2/settings.xml .gradle/gradle.properties .cache/huggingface/token',
  '.config/gh .config/gcloud .config/git/credentials .config/op .config/rclone .local/share/keyrings',
  '.mozilla .config/google-chrome .config/chromium .config/Code .config/code-server',
  '.local/share/code-server .vscode-server/data Library/Keychains Library/Cookies',
].flatMap((line) => line.split(' '));

export function credentialPaths(home: string = homedir()): string[] {
  return [...CREDENTIALS, 'Library/Application Support/Code'].map((path) => join(home, path));
}

const CACHE = 'cache';

/** Caches stay, since tools make them again when their content no longer fits. */
export async function emptyTemp(temp: string): Promise<void> {
  const names = (await readdir(temp).catch(ifMissing)) ?? [];
  for (const name of names) if (name !== CACHE) await removeTree(join(temp, name));
}

/** The home folder is read-only, so caches move to the private temporary one. */
export function sandboxEnvironment(temp: string, network: boolean): Environment {
  return {
    ...scrubbedEnvironment(network),
    TMPDIR: temp,
    XDG_CACHE_HOME: join(temp, CACHE),
    npm_config_cache: join(temp, CACHE, 'npm'),
    npm_config_update_notifier: 'false',
  };
}
