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
  /** Each mount replaces a folder. Only a sandbox that `canMount` takes mounts. */
  mounts?: { dir: string; args: string[] }[];
  /** These paths stay read-only inside what is writable. */
  readOnly: string[];
  /** The command can read these folders, wherever they lie. */
  visible: string[];
  hidden: string[];
  /** The command has this folder to itself for temporary files. */
  temp: string;
  /**
   * Caches are kept here from one command to the next. The command cannot reach this folder itself.
   */
  caches: string;
  background?: boolean;
  /** A program of Redline's own needs no caches. */
  isRedlines?: boolean;
  env: Environment;
  network: boolean;
  /** A command without the machine's network joins this one, instead of getting a new one. */
  shared?: SharedNetwork;
}

/** A loopback network that several sandboxes can join. */
export interface SharedNetwork {
  /** A command line that starts with these words runs in the network. */
  enter: string[];
  close(): void;
}

export interface Sandbox {
  canMount: boolean;
  hasOverlay: boolean;
  wrap(argv: string[], access: Access): Launch;
  /** This method exists only where each sandbox has a network of its own. */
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
    // uv's cache lies on another mount, and uv would warn of that at every install.
    UV_LINK_MODE: 'copy',
    npm_config_cache: join(temp, CACHE, 'npm'),
    npm_config_update_notifier: 'false',
  };
}
