import type { Boundary } from '../policy/boundary';
import { Problem } from '../util/errors';
import { traced } from '../util/trace';
import { git } from '../workspace/git';
import { pathOf } from '../workspace/paths';
import { readOptionalText } from '../workspace/read-text';
import type { Root, Workspace } from '../workspace/workspace';

/** Stands for whichever branch this one was started from. */
export const DEFAULT_BASE = 'branch';

const USUAL_BASES = ['origin/HEAD', 'main', 'master', 'origin/main', 'origin/master'];
const MAX_FILES = 500;
export const DIFF = [
  'diff',
  '--relative',
  '--no-renames',
  '--no-ext-diff',
  '--no-textconv',
  '--no-color',
];

export function refuseTooManyFiles(count: number): void {
  if (count > MAX_FILES) {
    throw new Problem(
      `More than ${MAX_FILES} files differ. Commit or ignore some, or name a closer base.`,
    );
  }
}

export async function startingPoint(dir: string, base: string | undefined): Promise<string> {
  const attempt = (args: string[]): Promise<string | undefined> =>
    git(dir, args).then(
      (output) => output.trim(),
      () => undefined,
    );
  if (!base) {
    const head = await attempt(['rev-parse', '--verify', 'HEAD']);
    // Before the first commit, everything differs from the empty tree.
    return head ?? (await git(dir, ['hash-object', '-t', 'tree', '/dev/null'])).trim();
  }
  for (const candidate of base === DEFAULT_BASE ? USUAL_BASES : [base]) {
    const commit = await attempt(['merge-base', '--end-of-options', candidate, 'HEAD']);
    if (commit) return commit;
  }
  const tried = base === DEFAULT_BASE ? 'main or master' : base;
  const isShallow = (await attempt(['rev-parse', '--is-shallow-repository'])) === 'true';
  const isKnown =
    base === DEFAULT_BASE || (await attempt(['rev-parse', '--verify', '--end-of-options', base]));
  if (!isKnown && !isShallow)
    throw new Problem(
      `There is no branch, tag or commit named ${base}. Check the name, or fetch it.`,
    );
  const advice = isShallow
    ? 'This is a shallow clone. Run git fetch --unshallow, and fetch the base branch.'
    : 'Name the base branch.';
  throw new Problem(`No common commit with ${tried} was found. ${advice}`);
}

/** Reads a file as it was where the change began. A fault of git's is met again when the change is read. */
export function textAtBase(
  dir: string,
  base: string | undefined,
  path: string,
): Promise<string | undefined> {
  return startingPoint(dir, base).then(
    (commit) => textAt(dir, commit, path),
    () => undefined,
  );
}

export function textAt(dir: string, commit: string, path: string): Promise<string | undefined> {
  return git(dir, ['cat-file', 'blob', `${commit}:./${path}`]).catch(() => undefined);
}

async function asNewFile(workspace: Workspace, path: string): Promise<string> {
  const isFile = (await workspace.stat(path))?.kind === 'file';
  const text = isFile
    ? await readOptionalText(workspace, path).catch(traced(`Reading ${path}`))
    : undefined;
  return `new file ${path}\n${text?.trimEnd().replace(/^/gm, '+') ?? '(not text)'}\n`;
}

async function diffOfRoot(
  workspace: Workspace,
  boundary: Boundary,
  root: Root,
  dir: string,
  base: string | undefined,
): Promise<string> {
  const from = await startingPoint(dir, base);
  const nameOf = (relative: string): string => pathOf(workspace.roots, { root, relative });
  const visible = async (args: string[]): Promise<string[]> =>
    (await git(dir, args))
      .split('\0')
      .filter((relative) => relative && !boundary.isHidden(nameOf(relative)));
  const changed = await visible([...DIFF, '--name-only', '-z', from]);
  const untracked = await visible(['ls-files', '--others', '--exclude-standard', '-z']);
  refuseTooManyFiles(changed.length + untracked.length);

  const folder = nameOf('') && `${nameOf('')}/`;
  const prefixes = [`--src-prefix=a/${folder}`, `--dst-prefix=b/${folder}`];
  const paths = changed.map((path) => `:(literal)${path}`);
  let diff = paths.length > 0 ? await git(dir, [...DIFF, ...prefixes, from, '--', ...paths]) : '';
  for (const path of untracked) diff += await asNewFile(workspace, nameOf(path));
  return diff;
}

/**
 * Compares the working files with HEAD, or with where the branch left `base`. Hidden files are left
 * out.
 */
export async function gitDiff(
  workspace: Workspace,
  boundary: Boundary,
  base?: string,
): Promise<string> {
  const diffs: string[] = [];
  for (const { root, dir } of await repositoriesOf(workspace))
    diffs.push(await diffOfRoot(workspace, boundary, root, dir, base));
  return diffs.join('');
}

/** Returns the roots that are in a git repository, and throws if there is none. */
export async function repositoriesOf({ roots }: Workspace): Promise<{ root: Root; dir: string }[]> {
  const found = [];
  for (const root of roots) {
    const { dir } = root;
    if (
      dir &&
      (await git(dir, ['rev-parse', '--git-dir']).catch(traced('Looking for a repository')))
    )
      found.push({ root, dir });
  }
  if (found.length === 0)
    throw new Problem('This workspace is not a git repository, so it has no diff.');
  return found;
}
