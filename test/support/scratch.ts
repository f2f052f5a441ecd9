import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const base = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'redline-test-')));
process.on('exit', () => fs.rmSync(base, { recursive: true, force: true, maxRetries: 3 }));

export const isWindows = process.platform === 'win32';

/** A folder of real files that is removed when the tests end. */
export class Scratch {
  readonly dir: string;

  constructor(files = {}, dir = fs.mkdtempSync(join(base, 'p'))) {
    this.dir = dir;
    fs.mkdirSync(dir, { recursive: true });
    for (const [path, content] of Object.entries(files)) this.write(path, content);
  }

  path(path) {
    return join(this.dir, path);
  }

  write(path, content) {
    fs.mkdirSync(dirname(this.path(path)), { recursive: true });
    fs.writeFileSync(this.path(path), content);
  }

  bytes(path) {
    return fs.readFileSync(this.path(path));
  }

  text(path) {
    return this.has(path) ? this.bytes(path).toString() : undefined;
  }

  has(path) {
    return fs.lstatSync(this.path(path), { throwIfNoEntry: false }) !== undefined;
  }

  mode(path) {
    return fs.statSync(this.path(path)).mode & 0o777;
  }

  /** Every file, link and folder, with content and mode. */
  snapshot(folder = '') {
    const entries = {};
    for (const entry of fs.readdirSync(this.path(folder), { withFileTypes: true })) {
      const path = folder ? `${folder}/${entry.name}` : entry.name;
      if (entry.isSymbolicLink()) entries[path] = `-> ${fs.readlinkSync(this.path(path))}`;
      else if (entry.isDirectory())
        Object.assign(entries, { [path]: 'folder' }, this.snapshot(path));
      else entries[path] = `${this.mode(path).toString(8)} ${this.bytes(path).toString('latin1')}`;
    }
    return entries;
  }

  git(...args) {
    const identity = [
      '-c',
      'user.name=Test',
      '-c',
      'user.email=test@example.com',
      '-c',
      'core.autocrlf=false',
    ];
    return execFileSync('git', [...identity, ...args], {
      cwd: this.dir,
      encoding: 'utf8',
      stdio: 'pipe',
    });
  }

  commit() {
    if (!this.has('.git')) this.git('init', '-b', 'main');
    this.git('add', '-A');
    this.git('-c', 'gc.auto=0', 'commit', '--quiet', '--allow-empty', '-m', 'Commit');
    return this;
  }
}

/** Waits for a condition, and returns its value. */
export async function until(condition, limitMs = 25_000) {
  const deadline = Date.now() + limitMs;
  for (;;) {
    const value = await condition();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Never came true: ${condition}`);
    await sleep(15);
  }
}

/** Processes whose command line holds the mark. A zombie has none. */
export function processesWith(mark) {
  return execFileSync('ps', ['-A', '-ww', '-o', 'args='], { encoding: 'utf8' })
    .split('\n')
    .filter((line) => line.includes(mark));
}

let marks = 0;

/** A duration for `sleep` that no other process uses, so that this one can be looked for. */
export function uniqueSeconds() {
  return `300.${process.pid}${++marks}1`;
}
