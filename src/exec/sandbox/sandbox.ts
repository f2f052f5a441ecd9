import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Environment } from '../../util/environment';
import { ifMissing } from '../../util/errors';
import { removeTree } from '../../util/remove-tree';
import type { Launch } from '../process/process-tree';

/** What a sandboxed command may see and change, beside the system and the toolchains. */
export interface Access {
  cwd: string;
  writable: string[];
  /** Folders that are replaced, and how. Only a sandbox that `canMount` takes them. */
  mounts?: { dir: string; args: string[] }[];
  /** Exceptions inside what is writable. */
  readOnly: string[];
  /** Folders that it can read, wherever they lie. */
  visible: string[];
  hidden: string[];
  /** A folder of its own for temporary files. */
  temp: string;
  /** Where its caches are kept from one command to the next. It cannot reach this folder itself. */
  caches: string;
  background?: boolean;
  /** A program of Redline's own needs no caches. */
  isRedlines?: boolean;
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

const CACHE = 'cache';

/** Caches stay, since tools make them again when their content no longer fits. */
export async function emptyTemp(temp: string): Promise<void> {
  const names = (await readdir(temp).catch(ifMissing)) ?? [];
  for (const name of names) if (name !== CACHE) await removeTree(join(temp, name));
}

/** The home folder cannot be written to, so other caches move to the private temporary one. */
export function sandboxEnvironment(temp: string, env: Environment): Environment {
  return {
    ...env,
    TMPDIR: temp,
    XDG_CACHE_HOME: join(temp, CACHE),
    // Its cache lies on another mount, and it would warn of that at every install.
    UV_LINK_MODE: 'copy',
    npm_config_cache: join(temp, CACHE, 'npm'),
    npm_config_update_notifier: 'false',
  };
}
