import { join, posix, relative } from 'node:path';
import type { CheckKind } from '../check';
import { Definition, scriptsIn } from '../definition';
import { type FoundCheck, isOnPath, needs, type ProjectFolder } from './folder';

const LOCK_FILES = [
  ['pnpm', 'pnpm-lock.yaml'],
  ['yarn', 'yarn.lock'],
  ['bun', 'bun.lock'],
  ['bun', 'bun.lockb'],
  ['npm', 'package-lock.json'],
] as const;

const SCRIPTS: [CheckKind, string[]][] = [
  ['tests', ['test']],
  [
    'types',
    ['typecheck', 'type-check', 'check-types', 'check:types', 'test:types', 'types', 'tsc'],
  ],
  ['lint', ['lint']],
];

/** These commands serve a project that has a tool's settings but no script for it. */
const TOOLS: [CheckKind, RegExp, string][] = [
  ['types', /^tsconfig\.json$/, 'tsc --noEmit'],
  ['lint', /^(eslint\.config\.|\.eslintrc)/, 'eslint .'],
  ['lint', /^biome\.jsonc?$/, 'biome lint .'],
];

const BUILT_IN = /^(test|\[|cd|exit|eval|exec|command|source|\.|time|unset|wait|trap)$/;

function managerOf(folder: ProjectFolder): string {
  for (const above of folder.upwards) {
    const locked = LOCK_FILES.find(([, file]) => above.has(file))?.[0];
    const declared = /"packageManager":\s*"(npm|pnpm|yarn|bun)@/.exec(
      above.text('package.json') ?? '',
    );
    const manager = locked ?? declared?.[1];
    if (manager) return manager;
  }
  return 'npm';
}

function binFolderWith(program: string, folder: ProjectFolder): string | undefined {
  return folder.upwards
    .map(({ dir }) => join(dir, 'node_modules', '.bin'))
    .find((dir) => isOnPath(program, dir));
}

async function problemWith(command: string, folder: ProjectFolder): Promise<string | undefined> {
  // Yarn's Plug'n'Play keeps no folder of programs.
  if (folder.upwards.some((above) => above.has('.pnp.cjs'))) return undefined;
  const read = async (path: string): Promise<string | undefined> => folder.text(path);
  const { programs, runsNothing } = await Definition.of({ command, folder: '' }, read);
  const missing = programs.find(
    (program) =>
      /^[\w@.-]+$/.test(program) &&
      !BUILT_IN.test(program) &&
      !isOnPath(program) &&
      !binFolderWith(program, folder),
  );
  return runsNothing ? 'its script runs nothing' : missing && needs(missing, false);
}

export async function findInPackage(folder: ProjectFolder): Promise<FoundCheck[]> {
  if (!folder.has('package.json')) return [];
  const scripts = scriptsIn(folder.text('package.json'));
  const manager = managerOf(folder);
  const found: FoundCheck[] = [];
  for (const [kind, names] of SCRIPTS) {
    const name = names.find((candidate) => scripts[candidate]);
    const script = scripts[name ?? ''];
    if (!script || script.includes('no test specified')) continue;
    // Before version 3, Vitest waits for changes even without a terminal.
    const watches = /\bvitest(?!.*\brun\b)( -\S+)*\s*$/.test(script);
    const once = watches ? `${manager === 'npm' ? ' --' : ''} --run` : '';
    const command = `${manager} ${name === 'test' && manager !== 'bun' ? '' : 'run '}${name}${once}`;
    const rewrites = /\s--(fix|write)(\s|$)/.test(script) ? 'it rewrites files' : undefined;
    const problem = needs(manager) ?? rewrites ?? (await problemWith(command, folder));
    found.push({ kind, command, problem });
  }
  for (const [kind, settings, line] of TOOLS) {
    const file = folder.names().find((name) => settings.test(name));
    // With references, tsc --noEmit checks nothing.
    const isUsable = file && !folder.text(file)?.includes('"references"');
    if (!isUsable || found.some((other) => other.kind === kind)) continue;
    const [program = ''] = line.split(' ');
    const bin = binFolderWith(program, folder);
    const path = bin && relative(folder.dir, bin).replaceAll('\\', '/');
    const command = path ? posix.join(path, line) : line;
    found.push({ kind, command, problem: needs(program, Boolean(bin)) });
  }
  return found;
}
