import { join, resolve } from 'node:path';
import type { CheckedProject } from '../checks/candidate';
import { Boundary } from '../policy/boundary';
import { ofFiles, type Provable, type WorkingChanges } from '../proof/provable';
import { mapConcurrently } from '../util/async';
import { messageOf, Problem } from '../util/errors';
import { isBehindLink, readState } from '../workspace/disk';
import { isToolCache } from '../workspace/file-kinds';
import { git, gitBytes } from '../workspace/git';
import { statAt } from '../workspace/list-tree';
import { ownOutputs } from '../workspace/own-outputs';
import { diskPath, fromDiskPath, pathOf } from '../workspace/paths';
import {
  ABSENT,
  type Change,
  type FileState,
  modeOf,
  sameContent,
  type Workspace,
} from '../workspace/workspace';
import { DIFF, refuseTooManyFiles, repositoriesOf, startingPoint } from './git-diff';

const ABSENT_MODE = '000000';
const LINK_MODE = '120000';
const SUBMODULE_MODE = '160000';
const PROGRAM_MODE = '100755';

/** Reads a file from a commit as a checkout would write it, with its line endings and filters. */
async function stateIn(
  dir: string,
  commit: string,
  path: string,
  mode: string,
  now: FileState,
): Promise<FileState> {
  const name = `${commit}:./${path}`;
  if (mode === ABSENT_MODE) return ABSENT;
  if (mode === LINK_MODE)
    return { kind: 'link', target: await git(dir, ['cat-file', 'blob', name]) };
  const prefix = (await git(dir, ['rev-parse', '--show-prefix'])).replace(/\n$/, '');
  const written = await gitBytes(dir, ['cat-file', '--filters', `${commit}:${prefix}${path}`]);
  // Where a checkout writes CRLF, git also takes a file that was saved with LF for unchanged.
  const isSavedWithLf =
    now.kind === 'file' && !now.bytes.includes('\r\n') && written.includes('\r\n');
  const stored = isSavedWithLf ? await gitBytes(dir, ['cat-file', 'blob', name]) : written;
  const bytes =
    stored.toString('latin1') === written.toString('latin1').replaceAll('\r\n', '\n')
      ? stored
      : written;
  return { kind: 'file', bytes, mode: mode === PROGRAM_MODE ? 0o755 : 0o644 };
}

/** Returns each path that may differ from the commit, with its mode there and now. */
async function candidatesIn(dir: string, commit: string): Promise<Map<string, string[]>> {
  const [untracked, counts, raw] = await Promise.all([
    git(dir, ['ls-files', '--others', '--exclude-standard', '-z']),
    // Unlike the list of names, --numstat compares the content of a file whose time has changed.
    git(dir, [...DIFF, '--numstat', '-z', commit, '--']),
    git(dir, [...DIFF, '--raw', '-z', commit, '--']),
  ]);
  const paths = untracked.split('\0').filter((path) => path && !isToolCache(path));
  const modes = new Map(paths.map((path) => [path, [ABSENT_MODE]]));
  const changed = new Set(counts.split('\0').map((line) => line.replace(/^\S+\t\S+\t/, '')));

  for (const [, then = '', now = '', path = ''] of raw.matchAll(
    /:(\d+) (\d+) [^\0]*\0([^\0]*)\0/g,
  )) {
    if (changed.has(path) || then !== now) modes.set(path, [then, now]);
  }
  return modes;
}

/**
 * Lists the changed files outside the workspace. In a package of a monorepo, a test may well depend
 * on one.
 */
async function changedOutside(
  { roots }: Workspace,
  dir: string,
  commit: string,
): Promise<WorkingChanges['leftOut']> {
  const up = (await git(dir, ['rev-parse', '--show-cdup'])).trim();
  const top = resolve(dir, up);
  const paths = up ? [...(await candidatesIn(top, commit)).keys()] : [];
  const reason =
    'It is outside the workspace, and stays in for every run. Prove from a folder above it.';
  return paths.flatMap((path) =>
    fromDiskPath(roots, join(top, path)) === undefined ? { path: up + path, reason } : [],
  );
}

/** Compares the files on disk with HEAD, or with where the branch left `base`. Git is only read. */
export function workingChanges(
  workspace: Workspace,
  boundary: Boundary,
  base: string | undefined,
): Promise<WorkingChanges> {
  return changesFrom(workspace, boundary, (dir) => startingPoint(dir, base));
}

export async function changesFrom(
  workspace: Workspace,
  boundary: Boundary,
  commitOf: (dir: string) => Promise<string>,
): Promise<WorkingChanges> {
  const { roots } = workspace;
  const isOwnOutput = ownOutputs();
  const found: WorkingChanges = { changes: [], leftOut: [] };
  for (const { root, dir } of await repositoriesOf(workspace)) {
    const commit = await commitOf(dir);
    const candidates = [...(await candidatesIn(dir, commit))].sort(([a], [b]) => (a < b ? -1 : 1));
    refuseTooManyFiles(candidates.length);
    found.leftOut.push(...(await changedOutside(workspace, dir, commit)));
    const compare = async ([relative, modes]: [string, string[]]): Promise<Change[]> => {
      const path = pathOf(roots, { root, relative });
      const file = diskPath(roots, path) ?? '';
      const [then = ABSENT_MODE, now] = modes;
      if (isOwnOutput(statAt(file))) return [];
      try {
        if (boundary.isHidden(path)) throw new Problem('It is hidden.');
        if (modes.includes(SUBMODULE_MODE) || relative.endsWith('/'))
          throw new Problem('It is a repository of its own. Prove it from there.');
        const isGone = isBehindLink(file) || statAt(file)?.isDirectory();
        const next = isGone ? ABSENT : await readState(file, path);
        const old = await stateIn(dir, commit, relative, then, next);
        const keepsMode = old.kind === 'file' && then === now;
        if (sameContent(old, next) && (keepsMode || old.kind !== 'file')) return [];
        return [{ path, base: keepsMode ? { ...old, mode: modeOf(next) } : old, next }];
      } catch (error) {
        found.leftOut.push({ path, reason: messageOf(error) });
        return [];
      }
    };
    found.changes.push(...(await mapConcurrently(candidates, compare, 8)).flat());
  }
  return found;
}

/** Gives what differs from a commit as a change to prove, whoever wrote it. */
export function ofWorkingTree(
  project: CheckedProject,
  base: string | undefined,
): Promise<Provable> {
  const { workspace } = project;
  return ofFiles(
    project,
    async () => workingChanges(workspace, await Boundary.load(workspace, true), base),
    base,
  );
}
