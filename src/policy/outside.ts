import { homedir } from 'node:os';
import { join, resolve, sep } from 'node:path';
import { installations, isShared } from '../exec/sandbox/installations';
import { installedToolchains } from '../exec/sandbox/toolchains';
import { Denied } from '../util/errors';
import { defaultHome } from '../util/home';
import { realLocation } from '../workspace/disk';
import { CREDENTIAL_SETTINGS, isHiddenName } from '../workspace/hidden-names';
import { isWithin } from '../workspace/paths';

const SYSTEM_SOURCES = [
  '/usr/include',
  '/usr/lib',
  '/usr/lib64',
  '/usr/share',
  '/usr/local/include',
  '/usr/local/lib',
  '/usr/local/go',
  '/usr/src',
];
// These show the environment and the memory of other programs.
const NO_FILES = ['/proc', '/sys', '/dev', '/etc/shadow', '/etc/ssh', '/run'];
const CREDENTIAL_FOLDERS = [
  '.aws',
  '.azure',
  '.kube',
  '.docker',
  '.config',
  '.local/share/keyrings',
  '.password-store',
  '.claude',
  '.codex',
  '.m2/settings.xml',
  '.cargo/credentials',
  '.cargo/credentials.toml',
  '.gem/credentials',
  '.terraform.d',
  '.vault-token',
  '.mozilla',
  'Library/Keychains',
  'Library/Application Support',
  'AppData/Roaming',
];

/** Gives the real path of a file outside the workspace. It throws for one that holds credentials, whoever asks. */
export function outsideFile(input: string, dir: string, home: string): string {
  const written = resolve(
    dir,
    input.replace(/^~(?=[\\/])/, () => homedir()),
  );
  const file = realLocation(written);
  const closed = [
    ...NO_FILES,
    home,
    defaultHome(),
    ...CREDENTIAL_FOLDERS.map((name) => join(homedir(), name)),
  ];
  const isClosed = (path: string): boolean => {
    const names = path.split(sep).filter(Boolean);
    const isSecret = names.some((name, index) =>
      isHiddenName(index < names.length - 1 ? `${name}/` : name),
    );
    return (
      isSecret ||
      names.includes('.git') ||
      CREDENTIAL_SETTINGS.includes(names.at(-1) ?? '') ||
      closed.some((folder) => isWithin(realLocation(folder), path))
    );
  };
  if (isClosed(written) || isClosed(file))
    throw new Denied(
      'hidden-file',
      `${input} may hold credentials, so it is hidden from the agent.`,
    );
  return file;
}

/** Whether a file is among the sources of a toolchain, or of the dependencies of the project in `dir`. */
export function isDependency(file: string, dir: string): boolean {
  const [above, inner] = file.split(`${sep}node_modules${sep}`);
  if (inner && isWithin(above ?? '', dir)) return true;
  const ofToolchains = installedToolchains().flatMap(({ folders = [], caches = [] }) => [
    ...folders,
    ...caches.flatMap(({ folder, parts = [''] }) => parts.map((part) => join(folder, part))),
  ]);
  const folders = [
    ...SYSTEM_SOURCES,
    ...ofToolchains,
    ...installations((path) => isWithin(dir, path)),
  ];
  return folders.map(realLocation).some((folder) => !isShared(folder) && isWithin(folder, file));
}
