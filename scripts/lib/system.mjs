import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createWriteStream, existsSync, statSync } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { createServer } from 'node:net';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';

export const repository = resolve(import.meta.dirname, '..', '..');
export const isWindows = process.platform === 'win32';
export const cache =
  process.env.REDLINE_CACHE ??
  join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'redline');

export function step(message) {
  console.log(`\n▶ ${message}`);
}

export function which(name) {
  const endings = isWindows ? ['.exe', '.cmd'] : [''];
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return folders
    .flatMap((folder) => endings.map((ending) => join(folder, name + ending)))
    .find((file) => existsSync(file));
}

function start(program, args, options) {
  // Windows runs a .cmd file only through its shell.
  if (!program.endsWith('.cmd')) return spawn(program, args, options);
  const line = [program, ...args].map((word) => `"${word}"`).join(' ');
  return spawn(line, { ...options, shell: true });
}

export async function run(program, args, options = {}) {
  const [code] = await once(
    start(program, args, { cwd: repository, stdio: 'inherit', ...options }),
    'exit',
  );
  if (code !== 0) {
    throw new Error(`${basename(program)} ${args.join(' ')} failed with status ${code}.`);
  }
}

export function runNode(args, options) {
  return run(process.execPath, args, options);
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await new Promise((done) => server.close(done));
  return port;
}

export function answers(url) {
  return async () => (await fetch(url).catch(() => undefined))?.ok;
}

/** Starts a server that ends with this process, and waits until `isReady` says so. */
export async function serve(program, args, { env, isReady }) {
  const child = start(program, args, {
    env: { ...process.env, ...env },
    detached: !isWindows,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let log = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (chunk) => {
      log = (log + chunk).slice(-4000);
    });
  }
  const exited = once(child, 'exit');
  const kill = () => {
    process.off('exit', kill);
    try {
      process.kill(isWindows ? child.pid : -child.pid, 'SIGKILL');
    } catch {
      // It has ended already.
    }
  };
  process.on('exit', kill);
  const deadline = Date.now() + 180_000;
  while (!(await isReady())) {
    if (child.exitCode !== null || Date.now() > deadline) {
      throw new Error(`${program} did not start:\n${log}`);
    }
    await sleep(100);
  }
  const stop = async () => {
    kill();
    await exited;
  };
  return { stop, exited };
}

export async function download(url, file) {
  if (existsSync(file)) return;
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  const total = Number(response.headers.get('content-length'));
  async function* withProgress(chunks) {
    let received = 0;
    let shown = 0;
    for await (const chunk of chunks) {
      received += chunk.length;
      const percent = Math.floor((received / total) * 10) * 10;
      if (total > 20e6 && percent > shown) console.log(`  ${basename(file)}: ${percent}%`);
      shown = percent;
      yield chunk;
    }
  }
  await mkdir(dirname(file), { recursive: true });
  await pipeline(response.body, withProgress, createWriteStream(`${file}.part`));
  await rename(`${file}.part`, file);
}

async function installPackages() {
  const modified = (path) =>
    statSync(join(repository, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (modified('node_modules/.package-lock.json') >= modified('package-lock.json')) return;
  step('Installing packages');
  await run(which('npm'), ['ci']);
}

/** Runs a script's work, and ends with one plain message if it fails. */
export async function main(work) {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(130));
  try {
    await installPackages();
    await work();
    process.exit();
  } catch (error) {
    console.error(`\n${error.message}`);
    process.exit(1);
  }
}
