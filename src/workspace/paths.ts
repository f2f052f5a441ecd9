import nodePath from 'node:path';
import { Problem } from '../util/errors';
import type { Root } from './workspace';

export interface Location {
  root: Root;
  /** The relative path is empty for the root itself. */
  relative: string;
}

/** A path that names no root belongs to the first one, where commands run. */
export function locate(roots: Root[], path: string): Location {
  const [first] = roots;
  if (!first) throw new Problem('No folder is open. Open a folder, then ask again.');
  const [head, ...rest] = path.split('/');
  const named = roots.length > 1 ? roots.find((root) => root.name === head) : undefined;
  return named ? { root: named, relative: rest.join('/') } : { root: first, relative: path };
}

export function pathOf(roots: Root[], { root, relative }: Location): string {
  return roots.length > 1 ? joinPath(root.name, relative) : relative;
}

export function joinPath(folder: string, name: string): string {
  return folder && name ? `${folder}/${name}` : folder || name;
}

export function diskPath(roots: Root[], path: string): string | undefined {
  const { root, relative } = locate(roots, path);
  return root.dir === undefined ? undefined : nodePath.join(root.dir, relative);
}

/** Returns the path of `target` below `dir`, with `/`, or undefined if it lies outside. */
export function relativeInside(dir: string, target: string, paths = nodePath): string | undefined {
  const relative = paths.relative(dir, target);
  const segments = relative.split(paths.sep);
  return segments[0] === '..' || paths.isAbsolute(relative) ? undefined : segments.join('/');
}

export function isWithin(dir: string, target: string): boolean {
  return relativeInside(dir, target) !== undefined;
}

/** Returns the paths on disk that lie inside none of the others. */
export function outermost(paths: string[]): string[] {
  const all = new Set(paths);
  const isInside = (path: string): boolean => {
    const above = nodePath.dirname(path);
    return above !== path && (all.has(above) || isInside(above));
  };
  return [...all].filter((path) => !isInside(path));
}

/** Returns the paths on disk that lie in `dir`, made relative to it. */
export function allInside(dir: string, paths: Iterable<string>): string[] {
  return [...paths].flatMap((path) => relativeInside(dir, path) ?? []);
}

export function fromDiskPath(roots: Root[], target: string): string | undefined {
  for (const root of roots) {
    const relative = root.dir === undefined ? undefined : relativeInside(root.dir, target);
    if (relative !== undefined) return pathOf(roots, { root, relative });
  }
  return undefined;
}

/** Returns the folders above a path, outermost first: `a/b/c` gives `a` and `a/b`. */
export function ancestorsOf(path: string): string[] {
  const segments = path.split('/');
  return segments.slice(1).map((_, index) => segments.slice(0, index + 1).join('/'));
}

/** Returns a path relative to `folder`, or undefined if it does not lie below that folder. */
export function below(folder: string, path: string): string | undefined {
  if (folder === '') return path;
  return path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : undefined;
}

// Windows and macOS reach the same folder under other spellings.
const GIT_FOLDER = /(^|\/)(\.git[. ]*|git~1)(:[^/]*)?(\/|$)/i;

export function isInGitFolder(path: string): boolean {
  return GIT_FOLDER.test(path);
}
