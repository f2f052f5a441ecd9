import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, realpathSync, statSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { scrubbedEnvironment } from '../../util/environment';
import { findProgram } from '../../util/find-program';
import { runProgram } from '../../util/run-program';
import { traced } from '../../util/trace';
import { statAt } from '../../workspace/list-tree';
import { allInside, ancestorsOf, isWithin } from '../../workspace/paths';

import type { LayeredCache } from './caches';
import { type Access, type Sandbox, type SharedNetwork, sandboxEnvironment } from './sandbox';
import { type View, viewOf } from './view';

export const ISOLATE = [
  ['--unshare-all', '--die-with-parent', '--cap-drop', 'ALL'],
  ['--ro-bind', '/', '/'],
  ['--dev', '/dev'],
  ['--proc', '/proc'],
].flat();

// The host keeps its sockets and other programs' temporary files in these folders.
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

/** Only one mount at a time may write to an upper folder, so a job's writes are thrown away. */
function layerOver({ path, upper, work }: LayeredCache, isJob: boolean | undefined): string[] {
  const top = isJob
    ? ['--overlay-src', upper, '--tmp-overlay', path]
    : ['--overlay', upper, work, path];
  return ['--overlay-src', path, ...top];
}

function mountsFor(access: Access, view: View): string[] {
  const { mounts = [], temp, network } = access;
  const { caches } = view;
  const each = (
    paths: string[],
    args: (path: string) => string[],
  ): { dir: string; args: string[] }[] => paths.map((dir) => ({ dir, args: args(dir) }));
  const readOnly = (path: string): string[] => ['--ro-bind-try', path, path];
  const secrets = [...access.hidden, ...view.hidden, ...hostSockets()]
    .flatMap((path) => real(path) ?? [])
    .filter((path) => !view.lacks(path) && !mounts.some(({ dir }) => isWithin(dir, path)));
  const resolver = (network && real('/etc/resolv.conf')) || [];
  const all = [
    ...each(REPLACED.filter(existsSync), (dir) =>
      dir === '/tmp' ? ['--bind', temp, dir] : ['--tmpfs', dir],
    ),
    ...each([...view.absent, ...caches.passing], cover),
    ...each([...view.shown, ...access.visible, resolver].flat(), readOnly),
    ...[...view.links].map(([dir, target]) => ({ dir, args: ['--symlink', target, dir] })),
    ...view.settings.map(({ path, copy = path }) => ({
      dir: path,
      args: ['--ro-bind-try', copy, path],
    })),
    ...caches.layered.map((cache) => ({
      dir: cache.path,
      args: layerOver(cache, access.background),
    })),
    ...mounts,
    ...each([...access.writable, ...caches.writable], (dir) => ['--bind', dir, dir]),
    ...each(access.readOnly, readOnly),
    ...each([...new Set(secrets)], cover),
  ];
  clearLinks(
    temp,
    all.map(({ dir }) => dir),
  );
  // A write to an absent folder would seem to succeed, and be gone with the command.
  const closed = view.absent.filter(
    (dir) => statAt(dir)?.isDirectory() && view.lacks(dir) && !caches.passing.includes(dir),
  );
  // Later mounts lie on top of earlier ones, so those further down the tree come later.
  return [
    ...all
      .sort((a, b) => a.dir.split('/').length - b.dir.split('/').length)
      .flatMap(({ args }) => args),
    ...closed.flatMap((dir) => ['--remount-ro', dir]),
  ];
}

/** bubblewrap cannot join a network, so an idle process holds one and nsenter joins it. */
async function openNetwork(program: string): Promise<SharedNetwork | undefined> {
  const env = scrubbedEnvironment(false);
  const idle = ['--unshare-user', '--unshare-net', '--dev-bind', '/', '/'];
  // The holder ends when its input closes, and so ends with this process.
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
    await runProgram([nsenter, ...trial], { env });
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
      const view = viewOf(access, REPLACED, hasOverlay);
      const options = [
        ...ISOLATE,
        ...(network || shared ? ['--share-net'] : []),
        ...mountsFor(access, view),
      ];
      return {
        argv: [...(shared?.enter ?? []), program, ...options, '--chdir', cwd, '--', ...argv],
        // The folder may exist only inside a mount.
        cwd: '/',
        env: { ...sandboxEnvironment('/tmp', env), ...view.env },
        lacks: view.lacks,
      };
    },
  };
}
