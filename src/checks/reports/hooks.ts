import { mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import type { Environment } from '../../util/environment';
import { findProgram } from '../../util/find-program';
import { RUNNERS } from '../runners/all';
import type { Runner, Selection } from '../runners/runner';
import { nodeHook } from './node-hook';
import { pythonHook } from './python-hook';
import { fileNameOf } from './report';
import { nodeWrapper, wrapperOf } from './wrapper';

export const REPORTS = 'reports';

/** A result that is replayed from a cache is no run. */
export const NO_CACHES: Environment = {
  TURBO_FORCE: 'true',
  NX_SKIP_NX_CACHE: 'true',
  NX_DAEMON: 'false',
  WIREIT_CACHE: 'none',
};

const LISTS = ['PATH', 'PYTHONPATH'];

function write(file: string, text: string): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text, { mode: 0o700 });
}

/**
 * Makes every runner that a command starts report to `folder`, through whatever scripts lie
 * between. Only the environment changes, and the new one is returned.
 */
export function installHooks(
  folder: string,
  env: Environment,
  expected: Runner[],
  selection?: Selection,
): Environment {
  // Windows takes either slash, and the tools read a backslash as an escape.
  const pathOf = (...parts: string[]): string => join(folder, ...parts).replaceAll('\\', '/');
  const hooks = pathOf('hooks');
  const reportOf = (runner: Runner): string => pathOf(REPORTS, fileNameOf(runner));
  const hasWrappers = process.platform !== 'win32' && Boolean(env.PATH);
  const added: Environment = {
    NODE_OPTIONS: ` --require ${JSON.stringify(pathOf('hooks', 'node.cjs'))}`,
    PYTHONPATH: pathOf('hooks', 'python') + delimiter,
    ...(hasWrappers && { PATH: pathOf('hooks', 'bin') + delimiter }),
  };
  for (const runner of RUNNERS) {
    const options = runner.options?.({ hooks, report: reportOf(runner), selection }) ?? {};
    for (const [name, text] of Object.entries(options)) if (text) added[name] = ` ${text}`;
  }

  mkdirSync(join(folder, REPORTS), { recursive: true });
  write(join(hooks, 'added.json'), JSON.stringify(added));
  write(join(hooks, 'node.cjs'), nodeHook(RUNNERS, added, selection));
  write(join(hooks, 'python', 'sitecustomize.py'), pythonHook(RUNNERS, added, selection));
  // A script finds the selection in these files, with a group on each line.
  const { skipped, only, bails } = selection ?? {};
  for (const [name, groups] of Object.entries({ skipped, only, bails: bails ? [] : undefined }))
    if (groups) write(join(hooks, name), groups.map((group) => `${group}\n`).join(''));
  const wrap = (program: string, body: string, report = ''): void => {
    // A wrapper must not make a missing program seem installed.
    if (hasWrappers && findProgram(program, env.PATH))
      write(join(hooks, 'bin', program), wrapperOf(program, body, { hooks, report, added }));
  };
  wrap('node', nodeWrapper(added));
  for (const runner of RUNNERS) {
    for (const [name, text] of Object.entries(runner.files ?? {})) write(join(hooks, name), text);
    for (const [program, body] of Object.entries(runner.wrappers ?? {}))
      wrap(program, body, reportOf(runner));
  }

  const hooked = { ...env };
  for (const [name, piece] of Object.entries(added)) {
    const own = env[name] ?? '';
    // An empty entry in a list of folders would stand for the current one.
    hooked[name] = LISTS.includes(name) ? (own ? piece + own : piece.slice(0, -1)) : own + piece;
  }
  return Object.assign(hooked, ...expected.map((runner) => runner.variables?.(hooks, env)));
}
