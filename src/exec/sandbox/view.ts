import { existsSync, readlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import type { Environment } from '../../util/environment';
import { realLocation } from '../../workspace/disk';
import { isHiddenName } from '../../workspace/hidden-names';
import { namesIn, statAt } from '../../workspace/list-tree';
import { isWithin, outermost } from '../../workspace/paths';
import { type Caches, cachesIn } from './caches';
import { installations, interpreterOf, isShared } from './installations';
import type { Access } from './sandbox';
import { type SettingsFile, settingsAmong } from './tool-settings';
import { installedToolchains } from './toolchains';

// People's own files lie here. Under WSL, /mnt has the home folder of Windows.
const PERSONAL = ['/home', '/root', '/mnt', '/media', '/Users', '/Volumes'];
const MAX_LINKS = 40;

/** What a sandboxed command sees beside its project. All paths have their links resolved. */
export interface View {
  /** Nothing in these folders is seen, unless it is the project's or is listed below. */
  absent: string[];
  /** These toolchain folders are shown read-only. */
  shown: string[];
  /** These links lie in absent folders, and lead to the toolchains. */
  links: Map<string, string>;
  settings: SettingsFile[];
  /** These files among the toolchains stay hidden. */
  hidden: string[];
  caches: Caches;
  env: Environment;
  lacks(path: string): boolean;
}

/**
 * Returns the links that the system follows on the way to a path, each with its target as it is
 * written.
 */
function linksTo(path: string, found: Map<string, string> = new Map()): Map<string, string> {
  if (dirname(path) === path || found.size > MAX_LINKS) return found;
  linksTo(dirname(path), found);
  const file = join(realLocation(dirname(path)), basename(path));
  if (found.has(file) || !statAt(file)?.isSymbolicLink()) return found;
  const target = readlinkSync(file);
  return linksTo(resolve(dirname(file), target), found.set(file, target));
}

/** If the project is the home folder, what programs keep there is still no part of it. */
function absentFolders(isProjects: (path: string) => boolean): string[] {
  const home = realLocation(homedir());
  if (dirname(home) !== home && isProjects(home)) {
    const names = namesIn(home).filter((name) => /^(\.(?!git(ignore)?$)|Library$)/.test(name));
    return names.map((name) => join(home, name)).filter((path) => !statAt(path)?.isSymbolicLink());
  }
  const folders = [...PERSONAL, home].filter(existsSync).map(realLocation);
  return [...new Set(folders)].filter((dir) => !['/', '/tmp'].includes(dir) && !isProjects(dir));
}

/** `replaced` lists the other folders of which this sandbox has its own version. */
export function viewOf(access: Access, replaced: string[], canLayer: boolean): View {
  const project = [
    ...(access.mounts ?? []).map(({ dir }) => dir),
    ...access.writable,
    ...access.visible,
  ];
  const isProjects = (path: string): boolean => project.some((dir) => isWithin(dir, path));
  const absent = absentFolders(isProjects);
  const isGone = new Map<string, boolean>([
    ...[...replaced, ...absent].map((dir) => [dir, true] as const),
    ...project.map((dir) => [dir, false] as const),
  ]);
  const lacks = (path: string): boolean =>
    isGone.get(path) ?? (dirname(path) !== path && lacks(dirname(path)));
  const isOwn = (path: string): boolean => isProjects(path) && !lacks(path);

  const toolchains = installedToolchains();
  const listed = toolchains.flatMap((one) => one.settings ?? []);
  const settings = settingsAmong(listed, join(access.caches, 'settings'));
  const wanted = toolchains
    .flatMap((one) => one.caches ?? [])
    .filter(({ folder }) => !isOwn(folder));
  const caches = cachesIn(access.caches, access.isRedlines ? [] : wanted, { canLayer, settings });
  const named = toolchains
    .flatMap((one) => Object.entries(one.named ?? {}))
    .filter(([, path]) => existsSync(path));
  const environments = project.flatMap((dir) => [dir, join(dir, '.venv'), join(dir, 'venv')]);
  const paths = [
    ...installations(isOwn),
    ...environments.flatMap(interpreterOf),
    ...toolchains.flatMap((one) => one.folders ?? []),
    ...named.map(([, path]) => path),
    ...caches.readable,
  ].filter((path) => existsSync(path) && !isShared(path));

  const shown = outermost(paths.map(realLocation).filter(lacks));
  for (const path of [...shown, ...caches.layered.map((cache) => cache.path), ...caches.writable])
    isGone.set(path, false);
  const links = [...paths, ...settings.map(({ path }) => path)].flatMap((path) => [
    ...linksTo(path),
  ]);
  const cargo = process.env.CARGO_HOME ?? join(homedir(), '.cargo');
  return {
    absent,
    shown,
    links: new Map(links.filter(([link]) => lacks(link))),
    settings: settings
      .map(({ path, copy }) => ({ path: realLocation(path), copy }))
      .filter(({ path }) => !isOwn(path)),
    hidden: [
      ...shown.flatMap((dir) =>
        namesIn(dir).flatMap((name) => (isHiddenName(name) ? join(dir, name) : [])),
      ),
      ...['credentials', 'credentials.toml'].map((name) => join(cargo, name)),
    ],
    caches,
    env: { ...Object.fromEntries(named), ...caches.env },
    lacks,
  };
}
