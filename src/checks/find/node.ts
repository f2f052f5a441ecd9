import type { CheckKind } from '../check';
import { scriptsIn } from '../definition';
import { type FoundCheck, isOnPath, needs, type ProjectFolder } from './folder';

const LOCK_FILES = [
  ['pnpm', 'pnpm-lock.yaml'],
  ['yarn', 'yarn.lock'],
  ['bun', 'bun.lock'],
  ['bun', 'bun.lockb'],
  ['npm', 'package-lock.json'],
] as const;

const SCRIPTS: Record<CheckKind, string[]> = {
  tests: ['test', 'tests', 'test:unit', 'test-unit', 'unit', 'test:run', 'test:ci'],
  types: [
    'typecheck',
    'type-check',
    'check-types',
    'check:types',
    'test:types',
    'types',
    'tsc',
    'types:check',
  ],
  lint: ['lint'],
};

// These scripts wait for changes even without a terminal, as Vitest does before version 3.
const WATCHERS = [
  [/\bvitest(?!.*\brun\b)( -\S+)*\s*$/, '--run'],
  [/(\breact-scripts test( -\S+)*|\bjest .*--watchAll)\s*$/, '--watchAll=false'],
] as const;

/** Yarn's Plug'n'Play keeps no folder of programs, so only Yarn can run them. */
export function isPlugAndPlay(folder: ProjectFolder): boolean {
  return folder.upwards.some((above) => above.has('.pnp.cjs'));
}

/** npm can run the scripts of a project that another manager has installed. */
function managerOf(folder: ProjectFolder): string {
  for (const above of folder.upwards) {
    const locked = LOCK_FILES.find(([, file]) => above.has(file))?.[0];
    const declared = /"packageManager":\s*"(npm|pnpm|yarn|bun)@/.exec(
      above.text('package.json') ?? '',
    );
    const manager = locked ?? declared?.[1];
    if (manager) return isOnPath(manager) || isPlugAndPlay(folder) ? manager : 'npm';
  }
  return 'npm';
}

/** A program of the same name on PATH would start, and then miss every package. */
export function lacksInstall(folder: ProjectFolder): boolean {
  const hasAny = /"(devD|d)ependencies"\s*:\s*\{\s*"/.test(folder.text('package.json') ?? '');
  return hasAny && !folder.upwards.some((above) => above.has('node_modules', '.pnp.cjs'));
}

export function listsPackages(folder: ProjectFolder): boolean {
  return (
    /"workspaces"\s*:/.test(folder.text('package.json') ?? '') ||
    /^packages:/m.test(folder.text('pnpm-workspace.yaml') ?? '')
  );
}

export function scriptOf(kind: CheckKind, folder: ProjectFolder): FoundCheck | undefined {
  const scripts = scriptsIn(folder.text('package.json'));
  const name = SCRIPTS[kind].find((candidate) => scripts[candidate]);
  const script = scripts[name ?? ''];
  if (!script || script.includes('no test specified')) return undefined;
  const manager = managerOf(folder);
  const flag = WATCHERS.find(([watcher]) => watcher.test(script))?.[1];
  const once = flag ? `${manager === 'npm' ? ' --' : ''} ${flag}` : '';
  const command = `${manager} ${name === 'test' && manager !== 'bun' ? '' : 'run '}${name}${once}`;
  return { command, problem: needs(manager), coversInner: listsPackages(folder) };
}
