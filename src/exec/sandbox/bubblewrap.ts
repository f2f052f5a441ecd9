import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, realpathSync, statSync, unlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { scrubbedEnvironment } from '../../util/environment';
import { traced } from '../../util/trace';
import { statAt } from '../../workspace/list-tree';
import { allInside, ancestorsOf, isWithin, outermost } from '../../workspace/paths';
import { findProgram } from '../shell/shell';
import { type Access, type Sandbox, type SharedNetwork, sandboxEnvironment } from './sandbox';

export const ISOLATE = [
  ['--unshare-all', '--die-with-parent', '--cap-drop', 'ALL'],
  ['--ro-bind', '/', '/'],
  ['--dev', '/dev'],
  ['--proc', '/proc'],
].flat();

// Where the host keeps its sockets and other programs' temporary files.
const REPLACED = ['/tmp', '/var/tmp', '/run'];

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
  return replaced.flatMap((folder) =>
    folder.endsWith('/.bin') ? dirname(folder) : [folder, `${dirname(folder)}/lib`],
  );
}

function cover(path: string): string[] {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return [];
  return stats.isDirectory() ? ['--tmpfs', path] : ['--ro-bind', '/dev/null', path];
}

/** Mount points below /tmp are made in a folder that commands control, and a link would lead them out. */
function clearLinks(temp: string, targets: string[]): void {
  for (const target of allInside('/tmp', targets)) {
    const link = [...ancestorsOf(target), target].find((path) =>
      statAt(join(temp, path))?.isSymbolicLink(),
    );
    if (link) unlinkSync(join(temp, link));
  }
}

function mountsFor(access: Access): string[] {
  const { writable, mounts = [], readOnly, hidden, temp, network } = access;
  const replaced = mounts.map(({ dir }) => dir);
  const shown = [...replaced, ...writable, ...access.visible];
  const holdsWorkspace = (path: string): boolean => shown.some((dir) => isWithin(path, dir));
  const isVisible = (path: string): boolean =>
    !replaced.some((dir) => isWithin(dir, path)) &&
    (!REPLACED.some((dir) => isWithin(dir, path)) || shown.some((dir) => isWithin(dir, path)));
  const secrets = [...hidden, ...hostSockets()]
    .flatMap((path) => real(path) ?? [])
    .filter(isVisible);
  const resolver = network ? real('/etc/resolv.conf') : undefined;
  const readOnlyBind = (path: string): string[] => ['--ro-bind-try', path, path];
  const tools = [...toolFolders(), ...(resolver ? [resolver] : [])];
  clearLinks(temp, [...shown, ...tools]);
  // Later mounts lie on top of earlier ones.
  return [
    REPLACED.filter(existsSync).flatMap((dir) =>
      dir === '/tmp' ? ['--bind', temp, dir] : ['--tmpfs', dir],
    ),
    tools.flatMap(readOnlyBind),
    outermost(secrets.filter(holdsWorkspace)).flatMap(cover),
    access.visible.flatMap(readOnlyBind),
    mounts.flatMap(({ args }) => args),
    writable.flatMap((dir) => ['--bind', dir, dir]),
    readOnly.flatMap(readOnlyBind),
    outermost(secrets.filter((path) => !holdsWorkspace(path))).flatMap(cover),
  ].flat();
}

/** bubblewrap cannot join a network, so an idle process holds one and nsenter joins it. */
async function openNetwork(program: string): Promise<SharedNetwork | undefined> {
  const env = scrubbedEnvironment(false);
  const idle = ['--unshare-user', '--unshare-net', '--dev-bind', '/', '/'];
  // It ends when its input does, and so with us.
  const holder = spawn(program, [...idle, '/bin/sh', '-c', 'echo $$; read -r _'], {
    env,
    stdio: ['pipe', 'pipe', 'ignore'],
    detached: true,
  });
  const close = (): void => void holder.stdin.destroy();
  try {
    const [pid] = await Promise.race([once(holder.stdout, 'data'), once(holder, 'close')]);
    const nsenter = findProgram('nsenter') ?? 'nsenter';
    const joins = ['--preserve-credentials', '--user', '--net', `--target=${Number(String(pid))}`];
    const trial = [...joins, program, ...ISOLATE, '--share-net', '/bin/sh', '-c', ':'];
    await promisify(execFile)(nsenter, trial, { env });
    return { enter: [nsenter, ...joins], close };
  } catch (error) {
    close();
    return traced('Sharing a network')(error);
  }
}

export function bubblewrap(program: string, hasOverlay: boolean): Sandbox {
  return {
    canMount: true,
    hasOverlay,
    openNetwork: () => openNetwork(program),
    wrap(argv, access) {
      const { cwd, network, shared, env } = access;
      const options = [
        ...ISOLATE,
        ...(network || shared ? ['--share-net'] : []),
        ...mountsFor(access),
      ];
      return {
        argv: [...(shared?.enter ?? []), program, ...options, '--chdir', cwd, '--', ...argv],
        // The folder may exist only inside a mount.
        cwd: '/',
        env: sandboxEnvironment('/tmp', env),
      };
    },
  };
}
