import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { packageRoot } from '../../src/util/assets';
import { Scratch } from './scratch';

export const CLI = join(packageRoot, 'dist', 'redline.cjs');

export function cleanEnvironment(extra = {}) {
  const kept = Object.entries(process.env).filter(
    ([name]) => !/^(OPENAI_|ANTHROPIC_|REDLINE_|FORCE_COLOR|CI$|GITHUB_)/.test(name),
  );
  return { ...Object.fromEntries(kept), REDLINE_HOME: new Scratch().dir, ...extra };
}

/** Starts the built CLI as a process of its own. */
export function startCli(args, { env = {}, input = '', cwd = undefined, within = [] } = {}) {
  const [program, ...rest] = [...within, process.execPath, CLI, ...args];
  const child = spawn(program, rest, { env: cleanEnvironment(env), cwd });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  child.stdin.on('error', () => {}).end(input);
  const done = once(child, 'close').then(([status]) => ({ status, ...output }));
  return { child, output, done };
}

export function rigFlags(rig) {
  return ['--root', rig.project.dir, '--base-url', rig.server.url, '--model', 'scripted'];
}

/** `redline run`, against a rig's server, project and home. */
export function startRun(rig, args = [], options = {}) {
  const env = { REDLINE_HOME: rig.home.dir, ...options.env };
  return startCli(['run', ...rigFlags(rig), ...args], { ...options, env });
}

export function jsonLines(text) {
  return text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}
