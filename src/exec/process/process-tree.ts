import { type ChildProcess, type IOType, spawn, spawnSync } from 'node:child_process';
import type { Duplex } from 'node:stream';
import crossSpawn from 'cross-spawn';
import { within } from '../../util/async';
import type { Environment } from '../../util/environment';
import { newId } from '../../util/hash';

export interface Launch {
  argv: string[];
  cwd: string;
  env: Environment;
  /** Whether the sandbox does not show this path, though the path exists. */
  lacks?(path: string): boolean;
  /** If this is set, it is given the other end of the command's descriptor 5. */
  onChannel?(channel: Duplex): void;
}

export interface ProcessTree {
  child: ChildProcess;
  /** Resolves with the first process's exit code, or rejects if it could not start. */
  exited: Promise<number | null>;
  /** Ends the process and everything that it started. */
  end(): Promise<void>;
}

type Stdio = (IOType | number)[];

const GRACE_MS = 500;
const SWEEP_MS = 2000;

// A watchdog in the process group waits on a pipe from us. The pipe closes when we ask, and also
// when we crash. A child that left the group is found by the mark in its environment. Signals are
// ignored from before the fork, or a very early Stop would end the watchdog and miss the command.
const WATCHDOG = `
mark=$1; shift
trap '' TERM INT HUP
{
  read -r _ <&3
  for file in $(grep -lsa "REDLINE_TREE_$mark=" /proc/[0-9]*/environ); do
    file=\${file#/proc/}; kill -s KILL "\${file%/environ}"
  done
  kill -s KILL 0
} </dev/null >/dev/null 2>&1 4>&- 5>&- &
trap - TERM INT HUP
export "REDLINE_TREE_$mark=1"
exec "$@" 3<&-`;

function exitOf(child: ChildProcess): Promise<number | null> {
  const exited = new Promise<number | null>((resolve, reject) => {
    child.once('exit', resolve).once('error', reject);
  });
  exited.catch(() => {});
  return exited;
}

function startPosix({ argv, cwd, env }: Launch, stdio: Stdio): ProcessTree {
  const mark = newId().replace('-', '');
  const child = spawn('/bin/sh', ['-c', WATCHDOG, 'redline', mark, ...argv], {
    cwd,
    env,
    // A session of its own leaves the command no terminal to prompt on.
    detached: true,
    stdio: [...stdio.slice(0, 3), 'pipe', ...stdio.slice(3)],
  });
  const exited = exitOf(child);
  const leash = child.stdio?.[3] as Duplex | undefined;
  const swept = new Promise((resolve) =>
    leash?.once('close', resolve).on('error', resolve).resume(),
  );
  const isRunning = (): boolean => child.exitCode === null && child.signalCode === null;
  const signalGroup = (signal: NodeJS.Signals): void => {
    try {
      // Once the child and the watchdog have both gone, the process id may belong to someone else.
      if (child.pid && (isRunning() || !leash?.closed)) process.kill(-child.pid, signal);
    } catch {
      // The group is already gone.
    }
  };
  const end = async (): Promise<void> => {
    if (!child.pid) return;
    if (isRunning()) {
      signalGroup('SIGTERM');
      await within(GRACE_MS, exited);
    }
    leash?.end();
    await within(SWEEP_MS, swept);
    signalGroup('SIGKILL');
  };
  return { child, exited, end };
}

export function taskkillArgs(pid: number): string[] {
  return ['/pid', String(pid), '/T', '/F'];
}

function startWindows(
  { argv: [program = '', ...args], cwd, env }: Launch,
  stdio: Stdio,
): ProcessTree {
  // cross-spawn resolves shims such as npx.cmd.
  const child = crossSpawn(program, args, { cwd, env, stdio, windowsHide: true });
  const kill = (): void => {
    process.off('exit', kill);
    if (child.pid && child.exitCode === null) {
      spawnSync('taskkill', taskkillArgs(child.pid), { env, windowsHide: true });
      // Should taskkill be missing or forbidden, Stop must not wait for ever.
      child.kill();
    }
  };
  process.on('exit', kill);
  return { child, exited: exitOf(child), end: async () => kill() };
}

/** On POSIX, entries of `stdio` after the third become descriptors 4 and up. */
export function startTree(launch: Launch, stdio: Stdio): ProcessTree {
  return process.platform === 'win32' ? startWindows(launch, stdio) : startPosix(launch, stdio);
}
