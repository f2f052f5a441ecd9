import { existsSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { rebase } from '../changes/rebase';
import { childEnvironment, type Environment } from '../util/environment';
import { messageOf, Problem } from '../util/errors';
import { removeTree } from '../util/remove-tree';
import { runProgram } from '../util/run-program';
import { clipMiddle, someOf } from '../util/text';
import { git, gitBytes } from '../workspace/git';
import { diskPath, relativeInside } from '../workspace/paths';
import { type Repository, repositoryOf } from '../workspace/repository';
import {
  ABSENT,
  type Change,
  type FileState,
  rootDir,
  sameState,
  type Workspace,
} from '../workspace/workspace';

const OPERATIONS = [
  ['rebase-merge', 'rebase'],
  ['rebase-apply/applying', 'am'],
  ['rebase-apply', 'rebase'],
  ['MERGE_HEAD', 'merge'],
  ['CHERRY_PICK_HEAD', 'cherry-pick'],
  ['REVERT_HEAD', 'revert'],
] as const;
const MARKERS = /^(<{7}|>{7}) /m;

type Operation = (typeof OPERATIONS)[number][1];

export function operationIn({ gitDir }: Repository): Operation | undefined {
  return OPERATIONS.find(([name]) => existsSync(join(gitDir, name)))?.[1];
}

/** Takes git steps in the user's real repository, as the user would: their hooks and settings apply. */
export class GitSteps {
  readonly repository: Repository;

  constructor(
    private readonly workspace: Workspace,
    private readonly signal: AbortSignal,
  ) {
    const repository = repositoryOf(rootDir(workspace));
    if (!repository) throw new Problem('This folder is no longer in a git repository.');
    this.repository = repository;
  }

  branch(name: string): Promise<string> {
    return this.run(['switch', `--create=${name}`]);
  }

  /** Commits the accepted changes through an index of its own, so that nothing else of the user's gets in. */
  async commit(accepted: Change[], message: string): Promise<string> {
    const { top } = this.repository;
    if (operationIn(this.repository))
      throw new Problem(
        'Git is in the middle of a rebase, a merge or the like. Finish that first.',
      );
    const changes = await this.inRepository(accepted);
    const folder = await mkdtemp(join(tmpdir(), 'redline-commit-'));
    try {
      const own = { GIT_INDEX_FILE: join(folder, 'index') };
      const hasHead = await git(top, ['rev-parse', '--verify', 'HEAD']).catch(() => '');
      await git(top, ['read-tree', hasHead ? 'HEAD' : '--empty'], this.signal, own);
      const [toCommit, toStage] = [
        await this.onIndex(changes, own),
        await this.onIndex(changes, {}),
      ];
      const mixed = [...toCommit, ...toStage]
        .filter(({ contested }) => contested)
        .map(({ path }) => path);
      if (mixed.length > 0)
        throw new Problem(
          `In ${someOf([...new Set(mixed)])}, the change cannot be told apart from your own uncommitted work. Commit it yourself.`,
        );
      await this.stage(toCommit, own);
      const printed = await this.run(['commit', '--file=-'], own, message);
      // What the user had staged stays staged. Any other file follows the commit, as a hook may have shaped it.
      const staged = toStage.filter(
        ({ base }, index) => !sameState(base, toCommit[index]?.base ?? ABSENT),
      );
      const plain = toStage.filter((change) => !staged.includes(change)).map(({ path }) => path);
      if (plain.length > 0)
        await git(
          top,
          ['--literal-pathspecs', 'reset', '-q', '--pathspec-from-file=-', '--pathspec-file-nul'],
          undefined,
          {},
          plain.join('\0'),
        );
      await this.stage(staged, {});
      return printed;
    } finally {
      await removeTree(folder);
    }
  }

  /** Stages the accepted files as Accept wrote them, and goes on. */
  async goOn(accepted: Change[], operation: Operation): Promise<string> {
    const { top } = this.repository;
    if (operationIn(this.repository) !== operation)
      throw new Problem(`No ${operation} is under way any more.`);
    const changes = await this.inRepository(accepted);
    const unmerged = new Set(
      (await git(top, ['ls-files', '--unmerged', '-z']))
        .split('\0')
        .filter(Boolean)
        .map((line) => line.slice(line.indexOf('\t') + 1)),
    );
    const resolved = changes.filter(
      ({ path, next }) =>
        unmerged.has(path) && !(next.kind === 'file' && MARKERS.test(next.bytes.toString())),
    );
    const open = [...unmerged].filter((path) => !resolved.some((change) => change.path === path));
    if (open.length > 0)
      throw new Problem(
        `${someOf(open)} still has a conflict. Resolve and stage it, and try again.`,
      );
    const others = await this.onIndex(
      changes.filter(({ path }) => !unmerged.has(path)),
      {},
    );
    const mixed = others.filter(({ contested }) => contested).map(({ path }) => path);
    if (mixed.length > 0)
      throw new Problem(
        `In ${someOf(mixed)}, the change cannot be told apart from your own unstaged work. Go on yourself.`,
      );
    await this.stage([...resolved, ...others], {});
    const before = await git(top, ['rev-parse', 'HEAD']);
    return this.run([operation, '--continue']).catch(async (error) => {
      if ((await git(top, ['rev-parse', 'HEAD'])) === before) throw error;
      // It has gone on, and met the next conflict.
      return messageOf(error);
    });
  }

  /** Names the changes as git does. Those that git ignores are not its to hold. */
  private async inRepository(changes: Change[]): Promise<Change[]> {
    const { top } = this.repository;
    const named = changes.map((change) => {
      const file = diskPath(this.workspace.roots, change.path) ?? '';
      if (repositoryOf(dirname(file))?.top !== top)
        throw new Problem(
          `${change.path} is in another repository, or in none. Commit it yourself.`,
        );
      return { ...change, path: relativeInside(top, file) ?? '' };
    });
    const ignored = await git(
      top,
      ['check-ignore', '-z', '--stdin'],
      undefined,
      {},
      named.map(({ path }) => path).join('\0'),
    ).catch(() => '');
    return named.filter(({ path }) => !ignored.split('\0').includes(path));
  }

  /** Makes each change to the version that an index has, which lacks what the user has not staged. */
  private async onIndex(changes: Change[], index: Environment): Promise<Change[]> {
    const { top } = this.repository;
    const fitted: Change[] = [];
    for (const { path, base, next } of changes) {
      const [mode, id = ''] = (
        await git(
          top,
          ['--literal-pathspecs', 'ls-files', '--stage', '--', path],
          this.signal,
          index,
        )
      ).split(' ');
      const bytes = mode
        ? await gitBytes(top, [
            'cat-file',
            ...(mode === '120000' ? ['blob'] : ['--filters', `--path=${path}`]),
            id,
          ])
        : undefined;
      const state: FileState = !bytes
        ? ABSENT
        : mode === '120000'
          ? { kind: 'link', target: bytes.toString() }
          : { kind: 'file', bytes, mode: mode === '100755' ? 0o755 : 0o644 };
      fitted.push(rebase({ path, base, next }, state, undefined));
    }
    return fitted;
  }

  private async stage(changes: Change[], index: Environment): Promise<void> {
    const { top } = this.repository;
    const lines: string[] = [];
    for (const { path, next } of changes) {
      const [how, input] =
        next.kind === 'file'
          ? [`--path=${path}`, next.bytes]
          : ['--no-filters', next.kind === 'link' ? next.target : ''];
      const id = (await this.run(['hash-object', '-w', '--stdin', how], {}, input)).trim();
      const mode =
        next.kind === 'link'
          ? '120000'
          : next.kind === 'file' && (next.mode ?? 0) & 0o100
            ? '100755'
            : '100644';
      // Mode 0 also takes away the stages of a conflict.
      lines.push(`0 ${id}\t${path}\0`, next.kind === 'absent' ? '' : `${mode} ${id}\t${path}\0`);
    }
    if (lines.length > 0)
      await git(top, ['update-index', '-z', '--index-info'], undefined, index, lines.join(''));
  }

  private async run(
    args: string[],
    variables: Environment = {},
    input?: string | Buffer,
  ): Promise<string> {
    const options = {
      cwd: this.repository.top,
      env: { ...childEnvironment(), ...variables },
      signal: this.signal,
      input,
    };
    try {
      return String(await runProgram(['git', ...args], options));
    } catch (error) {
      this.signal.throwIfAborted();
      throw new Problem(`git ${args[0]} failed: ${clipMiddle(messageOf(error).trim(), 3000)}`);
    }
  }
}
