import { mkdir, mkdtemp } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { scrubbedEnvironment } from '../../util/environment';
import { messageOf } from '../../util/errors';
import { findProgram } from '../../util/find-program';
import { uniqueBy } from '../../util/lists';
import { removeTree } from '../../util/remove-tree';
import { runProgram } from '../../util/run-program';
import { oneLine } from '../../util/text';
import { traced } from '../../util/trace';
import { realLocation } from '../../workspace/disk';

import { bubblewrap, ISOLATE } from './bubblewrap';
import type { Sandbox } from './sandbox';
import { seatbelt } from './seatbelt';

export type Probe =
  { sandbox: Sandbox; problem?: undefined } | { sandbox?: undefined; problem: string };

const probes = new Map<string, Promise<Probe>>();

/** Resolves with what went wrong, if anything did. */
async function attempt(program: string, args: string[]): Promise<string | undefined> {
  try {
    await runProgram([program, ...args, '/bin/sh', '-c', ':'], {
      env: scrubbedEnvironment(false),
      timeout: 10_000,
    });
    return undefined;
  } catch (error) {
    return oneLine(messageOf(error), 200);
  }
}

/** Not every file system can hold an overlay's upper layer, so it is tried where it will live. */
async function canOverlay(program: string, home: string): Promise<boolean> {
  await mkdir(home, { recursive: true, mode: 0o700 });
  const folder = await mkdtemp(join(home, 'probe-'));
  const [lower, upper, work] = [join(folder, 'lower'), join(folder, 'upper'), join(folder, 'work')];
  await Promise.all(
    [lower, upper, join(work, 'work')].map((dir) => mkdir(dir, { recursive: true })),
  );
  const overlay = ['--overlay-src', lower, '--overlay', upper, work, lower];
  const failure = await attempt(program, [...ISOLATE, ...overlay]);
  await removeTree(folder);
  return failure === undefined;
}

/**
 * Lists the newest bubblewrap first, since before 0.12 a link that a command made could lead a
 * mount astray.
 */
async function bubblewraps(): Promise<string[]> {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const programs = uniqueBy(
    folders.flatMap((folder) => findProgram('bwrap', folder) ?? []),
    realLocation,
  );
  if (programs.length < 2) return programs;
  const versions = new Map<string, string>();
  for (const program of programs) {
    const printed = runProgram([program, '--version'], {
      env: scrubbedEnvironment(false),
    });
    versions.set(program, await printed.then(String, traced('Asking bubblewrap', '')));
  }
  const versionOf = (program: string): string => versions.get(program) ?? '';
  return programs.sort((a, b) => versionOf(b).localeCompare(versionOf(a), 'en', { numeric: true }));
}

async function probeLinux(home: string): Promise<Probe> {
  let best: Probe = {
    problem:
      'bubblewrap is not installed. Install it, for example with: sudo apt install bubblewrap',
  };
  for (const program of await bubblewraps()) {
    if (await canOverlay(program, home)) return { sandbox: bubblewrap(program, true) };
    const failure = await attempt(program, ISOLATE);
    if (!failure) {
      best = { sandbox: bubblewrap(program, false) };
    } else if (!best.sandbox) {
      best = {
        problem: `bubblewrap does not start (${failure}). On Ubuntu, give it an AppArmor profile that allows user namespaces.`,
      };
    }
  }
  return best;
}

async function probe(home: string): Promise<Probe> {
  if (process.platform === 'linux') return probeLinux(home);
  if (process.platform !== 'darwin') {
    return { problem: 'This system has no sandbox that Redline can use. WSL has one.' };
  }
  // The probe uses the whole profile, so that a profile which this macOS cannot read counts as no
  // sandbox.
  const access = { writable: [], readOnly: [], visible: [], hidden: [], env: {}, network: true };
  const [program = '', ...args] = seatbelt.wrap([], {
    ...access,
    cwd: '/',
    temp: home,
    caches: join(home, 'probe'),
    isRedlines: true,
  }).argv;
  const failure = await attempt(program, args);
  return failure ? { problem: `sandbox-exec does not start (${failure}).` } : { sandbox: seatbelt };
}

/** Returns a sandbox that has been seen to start, or the reason that there is none. */
export function findSandbox(home: string): Promise<Probe> {
  const key = `${home} ${process.env.PATH}`;
  const found = probes.get(key) ?? probe(home);
  probes.set(key, found);
  return found;
}
