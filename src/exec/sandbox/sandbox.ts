import { readdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Environment } from '../../util/environment';
import { ifMissing } from '../../util/errors';
import { removeTree } from '../../util/remove-tree';
import type { Launch } from '../process/process-tree';

/** What a sandboxed command may see and change. Everything else is read-only. */
export interface Access {
  cwd: string;
  writable: string[];
  /** Folders that are replaced, and how. Only a sandbox that `canMount` takes them. */
  mounts?: { dir: string; args: string[] }[];
  /** Exceptions inside what is writable. */
  readOnly: string[];
  /** Folders that it can read even if they lie among other programs' temporary files. */
  visible: string[];
  hidden: string[];
  /** A folder of its own for temporary files. */
  temp: string;
  env: Environment;
  network: boolean;
  /** Without the machine's network, the one to join in place of a new one. */
  shared?: SharedNetwork;
}

/** A loopback network that several sandboxes can join. */
export interface SharedNetwork {
  /** The start of a command line that runs in it. */
  enter: string[];
  close(): void;
}

export interface Sandbox {
  canMount: boolean;
  hasOverlay: boolean;
  wrap(argv: string[], access: Access): Launch;
  /** Only where each sandbox has a network of its own. */
  openNetwork?(): Promise<SharedNetwork | undefined>;
}

const CREDENTIALS = [
  '.ssh .gnupg .aws .azure .kube .docker .password-store .terraform.d .oci',
  '.netrc .npmrc .pypirc .git-credentials .pgpass .vault-token .bash_history .zsh_history',
  '.cargo/credentials.toml .m2/settings.xml .gradle/gradle.properties .cache/huggingface/token',
  '.config/gh .config/gcloud .config/git/credentials .config/op .config/rclone .local/share/keyrings',
  '.mozilla .config/google-chrome .config/chromium .config/Code .config/code-server',
  '.local/share/code-server .vscode-server/data Library/Keychains Library/Cookies',
].flatMap((line) => line.split(' '));

export function credentialPaths(): string[] {
  const home = homedir();
  return [...CREDENTIALS, 'Library/Application Support/Code'].map((path) => join(home, path));
}

const CACHE = 'cache';

/** Caches stay, since tools make them again when their content no longer fits. */
export async function emptyTemp(temp: string): Promise<void> {
  const names = (await readdir(temp).catch(ifMissing)) ?? [];
  for (const name of names) if (name !== CACHE) await removeTree(join(temp, name));
}

/** The home folder is read-only, so caches move to the private temporary one. */
export function sandboxEnvironment(temp: string, env: Environment): Environment {
  return {
    ...env,
    TMPDIR: temp,
    XDG_CACHE_HOME: join(temp, CACHE),
    GOCACHE: join(temp, CACHE, 'go-build'),
    npm_config_cache: join(temp, CACHE, 'npm'),
    npm_config_update_notifier: 'false',
  };
}
