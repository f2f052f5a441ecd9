import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { Problem } from '../../util/errors';
import { uniqueBy } from '../../util/lists';
import { readStored, writeWhole } from '../../util/stored';
import { traced } from '../../util/trace';
import { git } from '../../workspace/git';
import { stampAt } from '../../workspace/list-tree';
import { allInside } from '../../workspace/paths';
import { type Repository, repositoryOf } from '../../workspace/repository';
import type { Checkout } from '../checkout';
import { isUnderWay } from './operations';
import type { Stashed } from './stash';

/** Runs git where commands do. Its output is empty if it fails. */
export type GitInPlace = (dir: string, args: string[], input?: string) => Promise<string>;

const RealGitState = z.object({
  head: z.string(),
  index: z.string(),
  hasOwnWork: z.boolean(),
  commits: z.string().optional(),
});
type RealGitState = z.infer<typeof RealGitState>;

const NAMES_PER_CALL = 200;
const STASHES = ['stash', 'list', '--format=%H'];
const TIPS = ['rev-parse', 'HEAD', '--branches', '--tags'];
const NAMES = ['--name-only', '-z'];
const STEPS = ['reflog', '--date=raw', '--format=%gs %H %gd'];
const MOVES_HISTORY = /^(rebase|merge|pull|cherry-pick|am|commit \((merge|cherry-pick)\))[ :]/;
const HEADS = ['MERGE_HEAD', 'CHERRY_PICK_HEAD'];
const HIDDEN_NOTICE = '[This file is hidden from the agent.]\n';

export const COMMITS_STAY =
  'Commits, branches and tags that are made on a draft stay there. After Accept, Redline offers the branch, and one commit of what was accepted.';
const WORK_DROPPED =
  "The real repository has moved on, so the draft's own commits and stash were dropped. Its files are kept.";

function printedNames(output: string): string[] {
  return output.split('\0').filter(Boolean);
}

/** Git's data in a draft's place: it starts as the real one, and commands may change it. */
export class DraftGit {
  private seen: RealGitState | undefined;
  private readonly masked = new Map<string, string>();
  private readonly stashed = new Map<string, string[]>();
  private readonly overlooked = new Map<string, { key: string; names: string[] }>();

  constructor(
    private readonly checkout: Checkout,
    private readonly file: string,
    private readonly inPlace: GitInPlace,
  ) {}

  get hasOwnWork(): boolean {
    return this.seen?.hasOwnWork ?? false;
  }

  /**
   * Drops the draft's git data once the real data has changed, since a mix of the two would be
   * neither. Returns notices.
   */
  async followReal(discard: () => Promise<void>): Promise<string[]> {
    const stamps = (...names: string[]): string =>
      this.checkout.repositories
        .flatMap(({ gitDir }) => names.map((name) => stampAt(join(gitDir, name))))
        .join();
    const now = { head: stamps('HEAD', 'logs/HEAD', 'reftable'), index: stamps('index') };
    this.seen ??= await readStored(this.file, RealGitState).catch(traced("Reading git's state"));
    const { seen } = this;
    // Even `git status` rewrites the index, which is no reason to lose a commit.
    if (seen?.head === now.head && (seen.hasOwnWork || seen.index === now.index)) return [];
    if (seen?.hasOwnWork && seen.commits === (await this.commits())) return [];
    if (seen) await discard();
    await this.remember({ ...now, hasOwnWork: false });
    return seen?.hasOwnWork ? [WORK_DROPPED] : [];
  }

  /** Git would take a tracked file that is hidden for deleted, and print it in a diff. */
  async overlook(hidden: string[], isOwn: (file: string) => Promise<boolean>): Promise<void> {
    for (const { top, gitDir } of this.repositoriesOf(hidden)) {
      const [index, paths] = [join(gitDir, 'index'), allInside(top, hidden)];
      const key = [stampAt(index), ...paths].join('\0');
      const known = this.overlooked.get(top);
      const names = known?.key === key ? known.names : await this.trackedAmong(top, paths);
      this.overlooked.set(top, { key, names });
      if (names.length === 0 || (names === known?.names && (await isOwn(index)))) continue;
      const args = ['update-index', '--skip-worktree', '-z', '--stdin'];
      await this.inPlace(top, args, names.join('\0'));
      // Without a sparse checkout, one checkout writes the hidden file, and the next takes it for
      // the user's work and stops.
      if (/^S /im.test(await git(top, ['ls-files', '-t']).catch(() => 'S '))) continue;
      const patterns = ['/*', ...names.map((name) => `!/${name.replace(/[\\*?[ ]/g, '\\$&')}`)];
      await this.inPlace(
        top,
        ['sparse-checkout', 'set', '--no-cone', '--stdin'],
        patterns.join('\n'),
      );
    }
  }

  /**
   * Makes git show a notice in place of each version of a hidden file, whatever program asks for
   * it.
   */
  async mask(
    hidden: string[],
    findBlobs: (top: string) => Promise<string[]>,
    isOwn: (file: string) => Promise<boolean>,
  ): Promise<void> {
    for (const { top, commonDir } of this.withRepositoriesOf(hidden)) {
      const ids = await findBlobs(top);
      if (ids.length === 0) continue;
      const isMasked =
        this.masked.get(top) === ids.join() && (await isOwn(join(commonDir, 'refs/replace')));
      if (isMasked) continue;
      const notice = (
        await this.inPlace(top, ['hash-object', '-w', '--stdin'], HIDDEN_NOTICE)
      ).trim();
      const updates = ids.map((id) => `update refs/replace/${id} ${notice}\n`).join('');
      const args = ['-c', 'core.hooksPath=/dev/null', 'update-ref', '--stdin'];
      if (!(await this.inPlace(top, args, `start\n${updates}commit\n`)).includes('commit: ok'))
        throw new Problem(
          `Git's history in ${top} holds hidden files, and git could not be made to leave them out. Update git to 2.27 or later.`,
        );
      this.masked.set(top, ids.join());
    }
  }

  /**
   * The gate refuses a rebase, a merge and the like, so this finds such a step that a script has
   * run.
   */
  async hasMovedHistory(): Promise<boolean> {
    for (const repository of this.checkout.repositories) {
      const { top, gitDir } = repository;
      const real = new Set((await git(top, STEPS).catch(() => '')).split('\n'));
      const latest = (await this.inPlace(top, [...STEPS, '-n', '50'])).split('\n');
      const steps = latest.filter((step) => !real.has(step));
      if (steps.some((step) => MOVES_HISTORY.test(step))) return true;
      // A merge that stops at a conflict leaves no step in the log.
      const heads = await this.inPlace(top, ['cat-file', '--batch-check'], `${HEADS.join('\n')}\n`);
      const isNew = (name: string): boolean =>
        !heads.includes(`${name} missing`) && !existsSync(join(gitDir, name));
      if (heads && !isUnderWay(repository) && HEADS.some(isNew)) return true;
    }
    return false;
  }

  /** Finds what commands have done to the repositories of the roots and of these files. */
  async look(files: string[]): Promise<{ stashed: Stashed; hasCommits: boolean }> {
    const found = { stashed: new Map<string, string>(), hasCommits: false };
    for (const { top } of this.withRepositoriesOf(files)) {
      const news = async (args: string[]): Promise<string[]> => {
        const [own, real] = await Promise.all([
          this.inPlace(top, args),
          git(top, args).catch(() => ''),
        ]);
        return own.split('\n').filter((hash) => /^[0-9a-f]+$/.test(hash) && !real.includes(hash));
      };
      for (const hash of (await news(STASHES)).reverse()) {
        for (const name of await this.filesOfStash(top, hash))
          found.stashed.set(join(top, name), hash);
      }
      const tips = await news(TIPS);
      found.hasCommits ||= tips.length > 0;
      for (const hash of new Set(tips)) {
        for (const name of await this.leftOnBranch(top, hash))
          found.stashed.set(join(top, name), hash);
      }
    }
    const hasOwnWork = found.hasCommits || found.stashed.size > 0;
    if (this.seen && hasOwnWork !== this.hasOwnWork)
      await this.remember({ ...this.seen, hasOwnWork, commits: await this.commits() });
    return found;
  }

  /**
   * Lists the user's uncommitted files that a command has committed, and then switched away from.
   */
  private async leftOnBranch(top: string, hash: string): Promise<string[]> {
    const names = printedNames(
      await this.inPlace(top, ['diff', '--no-renames', ...NAMES, `HEAD...${hash}`]),
    );
    if (names.length === 0) return [];
    const status = await git(top, ['status', '--porcelain', '-z', '--no-renames', '-uall']).catch(
      () => '',
    );
    const uncommitted = new Set(printedNames(status).map((line) => line.slice('XY '.length)));
    return names.filter((name) => uncommitted.has(name));
  }

  private async commits(): Promise<string> {
    const { repositories } = this.checkout;
    const heads = repositories.map(({ top }) => git(top, ['rev-parse', 'HEAD']).catch(() => ''));
    return (await Promise.all(heads)).join();
  }

  private async filesOfStash(top: string, hash: string): Promise<string[]> {
    const known = this.stashed.get(hash);
    if (known) return known;
    // A stash's parents are the commit, the index and the untracked files.
    const outputs = [
      await this.inPlace(top, ['diff-tree', '-r', ...NAMES, `${hash}^1`, hash]),
      await this.inPlace(top, ['diff-tree', '-r', ...NAMES, `${hash}^1`, `${hash}^2`]),
      await this.inPlace(top, ['ls-tree', '-r', ...NAMES, `${hash}^3`]),
    ];
    const names = outputs.flatMap(printedNames);
    this.stashed.set(hash, names);
    return names;
  }

  private async trackedAmong(top: string, paths: string[]): Promise<string[]> {
    const names: string[] = [];
    for (let start = 0; start < paths.length; start += NAMES_PER_CALL) {
      const some = paths.slice(start, start + NAMES_PER_CALL);
      const args = ['--literal-pathspecs', 'ls-files', '-z', '--', ...some];
      names.push(
        ...printedNames(await git(top, args).catch(traced('Asking git for its files', ''))),
      );
    }
    return names;
  }

  private withRepositoriesOf(files: string[]): Repository[] {
    return uniqueBy(
      [...this.checkout.repositories, ...this.repositoriesOf(files)],
      ({ top }) => top,
    );
  }

  private repositoriesOf(files: string[]): Repository[] {
    const found = [...new Set(files.map(dirname))].flatMap((dir) => repositoryOf(dir) ?? []);
    return uniqueBy(found, ({ top }) => top).filter(({ top }) => this.checkout.has(top));
  }

  private async remember(seen: RealGitState): Promise<void> {
    this.seen = seen;
    await writeWhole(this.file, JSON.stringify(seen));
  }
}
