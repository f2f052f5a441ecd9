import { existsSync } from 'node:fs';
import { isAbsolute, join, relative, sep } from 'node:path';
import { Boundary } from '../policy/boundary';
import { Denied, Problem } from '../util/errors';
import { DiskWorkspace } from '../workspace/disk-workspace';
import { ancestorsOf, pathOf, relativeInside } from '../workspace/paths';
import { readOptionalText } from '../workspace/read-text';
import { repositoryOf } from '../workspace/repository';
import type { Workspace } from '../workspace/workspace';

/** A tree that holds rule files. Nothing in it can import from outside it. */
export interface Shelf {
  /** The agent's tools reach only the workspace. */
  kind: 'workspace' | 'repository' | 'user';
  workspace: Workspace;
  boundary: Boundary;
  /** The rules of these folders hold from the start. The outermost folder comes first. */
  folders: string[];
  /** Returns a path on this shelf as the user would name it. */
  label(path: string): string;
}

async function aboveRoot(dir: string): Promise<Shelf[]> {
  const top = repositoryOf(dir)?.top;
  const inside = top && relativeInside(top, dir);
  if (!top || !inside) return [];
  const workspace = new DiskWorkspace(top);
  const boundary = await Boundary.load(workspace, true);
  const label = (path: string): string => relative(dir, join(top, path)).replaceAll(sep, '/');
  return [
    { kind: 'repository', workspace, boundary, folders: ['', ...ancestorsOf(inside)], label },
  ];
}

async function ofUser(dir: string): Promise<Shelf> {
  const workspace = new DiskWorkspace(dir);
  const boundary = await Boundary.load(workspace, true);
  const label = (path: string): string => (isAbsolute(path) ? path : `~/${path}`);
  return { kind: 'user', workspace, boundary, folders: [''], label };
}

export interface ShelfSources {
  workspace: Workspace;
  boundary: Boundary;
  trusted: boolean;
  /** The user's own rules are read from this home folder. */
  userFolder: string | undefined;
}

/** Returns the shelves, the most general first. */
export async function shelvesOf(sources: ShelfSources): Promise<Shelf[]> {
  const { workspace, boundary, trusted, userFolder } = sources;
  const own = userFolder && existsSync(userFolder) ? [await ofUser(userFolder)] : [];
  if (!trusted) return own;
  const { roots } = workspace;
  const above = await Promise.all(roots.map(({ dir }) => (dir ? aboveRoot(dir) : [])));
  const folders = roots.map((root) => pathOf(roots, { root, relative: '' }));
  return [
    ...own,
    ...above.flat(),
    { kind: 'workspace', workspace, boundary, folders, label: (path) => path },
  ];
}

/**
 * Returns undefined if there is no such file, and throws a `Problem` for a file that the model may
 * not see.
 */
export async function readFrom(shelf: Shelf, path: string): Promise<string | undefined> {
  let real: string;
  try {
    real = shelf.boundary.resolve(path, 'read');
  } catch (error) {
    if (!(error instanceof Denied)) throw error;
    const place = shelf.kind === 'user' ? 'your home folder' : `the ${shelf.kind}`;
    throw new Problem(
      error.rule === 'hidden-file' ? 'it is hidden from the agent.' : `it lies outside ${place}.`,
    );
  }
  if ((await shelf.workspace.stat(real))?.kind !== 'file') return undefined;
  const text = await readOptionalText(shelf.workspace, real);
  if (text !== undefined) return text;
  throw new Problem('it is not text. Remove its NUL bytes, or save it as UTF-8.');
}
