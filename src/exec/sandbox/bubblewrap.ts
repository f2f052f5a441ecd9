import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { delimiter, dirname } from 'node:path';
import { relativeInside } from '../../workspace/paths';
import { type Access, type Sandbox, sandboxEnvironment } from './sandbox';

export const ISOLATE = [
  ['--unshare-all', '--die-with-parent', '--cap-drop', 'ALL'],
  ['--ro-bind', '/', '/'],
  ['--dev', '/dev'],
  ['--proc', '/proc'],
].flat();

// Where the host keeps its sockets and other programs' temporary files.
const REPLACED = ['/tmp', '/var/tmp', '/run'];

function isWithin(dir: string, path: string): boolean {
  return relativeInside(dir, path) !== undefined;
}

function real(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}

/** A read-only mount does not stop a connection, so every socket in the file system is covered. */
function hostSockets(): string[] {
  const table = existsSync('/proc/net/unix') ? readFileSync('/proc/net/unix', 'utf8') : '';
  return table.split('\n').flatMap((line) => / (\/.*)$/.exec(line)?.[1] ?? []);
}

/** Version managers keep their programs under /run or /tmp. */
function toolFolders(): string[] {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const replaced = folders.filter((folder) =>
    REPLACED.some((dir) => folder !== dir && isWithin(dir, folder)),
  );
  // npm and its kind are links into the `lib` beside `bin`.
  return replaced.flatMap((folder) => [folder, `${dirname(folder)}/lib`]);
}

function cover(path: string): string[] {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return [];
  return stats.isDirectory() ? ['--tmpfs', path] : ['--ro-bind', '/dev/null', path];
}

function mounts(access: Access): string[] {
  const { writable, overlay, readOnly, hidden, temp, network } = access;
  const shown = overlay ? [overlay.dir] : writable;
  const holdsWorkspace = (path: string): boolean => shown.some((dir) => isWithin(path, dir));
  const isVisible = (path: string): boolean =>
    !REPLACED.some((dir) => isWithin(dir, path)) || shown.some((dir) => isWithin(dir, path));
  const existing = new Set([...hidden, ...hostSockets()].flatMap((path) => real(path) ?? []));
  const visible = [...existing].filter(isVisible);
  // What lies in a covered folder needs no cover, unless the workspace is mounted on that one.
  const covering = visible.filter((path) => !holdsWorkspace(path));
  const secrets = visible.filter(
    (path) => !covering.some((other) => other !== path && isWithin(other, path)),
  );
  const resolver = network ? real('/etc/resolv.conf') : undefined;
  const readOnlyBind = (path: string): string[] => ['--ro-bind-try', path, path];
  // Later mounts lie on top of earlier ones.
  return [
    REPLACED.filter(existsSync).flatMap((dir) =>
      dir === '/tmp' ? ['--bind', temp, dir] : ['--tmpfs', dir],
    ),
    [...toolFolders(), ...(resolver ? [resolver] : [])].flatMap(readOnlyBind),
    secrets.filter(holdsWorkspace).flatMap(cover),
    overlay?.mounts ?? [],
    writable.flatMap((dir) => ['--bind', dir, dir]),
    readOnly.flatMap(readOnlyBind),
    secrets.filter((path) => !holdsWorkspace(path)).flatMap(cover),
  ].flat();
}

export function bubblewrap(program: string, hasOverlay: boolean): Sandbox {
  return {
    hasOverlay,
    wrap(argv, access) {
      const { cwd, network } = access;
      const options = [...ISOLATE, ...(network ? ['--share-net'] : []), ...mounts(access)];
      return {
        argv: [program, ...options, '--chdir', cwd, '--', ...argv],
        cwd,
        env: sandboxEnvironment('/tmp', network),
      };
    },
  };
}
