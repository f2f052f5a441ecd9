import { copyFileSync, existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { isAbsolute, join } from 'node:path';
import type { Environment } from '../../util/environment';
import { ifMissing } from '../../util/errors';
import { removeTree } from '../../util/remove-tree';
import { isBehindLink, realLocation } from '../../workspace/disk';
import { namesIn } from '../../workspace/list-tree';
import type { SettingsFile } from './tool-settings';
import type { Cache } from './toolchains';
import { holdsAVolume } from './volumes';

/** One of the user's caches, with what commands write to it kept apart. */
export interface LayeredCache {
  path: string;
  upper: string;
  work: string;
}

/** How the caches of one place are shown. No command can alter the user's own caches. */
export interface Caches {
  layered: LayeredCache[];
  /** These empty folders surround the layered parts of a tool's home, and last for one command. */
  passing: string[];
  /**
   * Without an overlay, the place's own folders are writable, and the user's that tools fall back
   * on are readable.
   */
  writable: string[];
  readable: string[];
  env: Environment;
}

/** Gradle's wrapper would download Gradle again, and has no setting for a second place to look. */
function startGradleHome(own: string, users: string, settings: SettingsFile[]): void {
  const properties = settings.find(({ path }) => path === join(users, 'gradle.properties'));
  if (properties) copyFileSync(properties.copy ?? properties.path, join(own, 'gradle.properties'));
  const [from, to] = [join(users, 'wrapper/dists'), join(own, 'wrapper/dists')];
  const versions = namesIn(from).filter((name) => name.startsWith('gradle-'));
  for (const dir of versions.flatMap((name) =>
    namesIn(join(from, name)).map((hash) => join(name, hash)),
  )) {
    mkdirSync(join(to, dir), { recursive: true });
    for (const name of namesIn(join(from, dir)).filter((one) => !/\.(lck|part)$/.test(one)))
      symlinkSync(join(from, dir, name), join(to, dir, name));
  }
}

/** `folder` belongs to the place, and lasts as long as the place's draft. */
export function cachesIn(
  folder: string,
  wanted: Cache[],
  { canLayer, settings }: { canLayer: boolean; settings: SettingsFile[] },
): Caches {
  const caches: Caches = { layered: [], passing: [], writable: [], readable: [], env: {} };
  for (const { variable, folder: named, parts, fallback } of wanted) {
    if (!isAbsolute(named)) continue;
    const [users, own] = [realLocation(named), join(folder, variable)];
    const existing = (parts ?? ['']).filter((part) => existsSync(join(users, part)));
    if (canLayer && existing.length > 0 && !holdsAVolume(users)) {
      for (const part of existing) {
        const [upper, work] = [join(`${own}.upper`, part), join(`${own}.work`, part)];
        for (const dir of [upper, work]) mkdirSync(dir, { recursive: true });
        caches.layered.push({ path: join(users, part), upper, work });
      }
      if (parts) caches.passing.push(users);
      caches.env[variable] = users;
      continue;
    }
    const isNew = mkdirSync(own, { recursive: true }) !== undefined;
    if (isNew && parts) startGradleHome(own, named, settings);
    caches.writable.push(own);
    caches.env[variable] = own;
    if (!fallback || existing.length === 0) continue;
    caches.readable.push(...existing.map((part) => join(named, part)));
    Object.assign(caches.env, fallback);
  }
  return caches;
}

/** A command may have edited a Go module. Go unpacks it again from its download, which it verifies. */
export async function discardUnpacked(folder: string): Promise<void> {
  for (const modules of ['GOMODCACHE', 'GOMODCACHE.upper'].map((name) => join(folder, name))) {
    for (const name of (await readdir(modules).catch(ifMissing)) ?? []) {
      if (name !== 'cache' && !isBehindLink(join(modules, name)))
        await removeTree(join(modules, name));
    }
  }
}
