import { existsSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { scrubbedEnvironment } from '../../util/environment';
import { realLocation } from '../../workspace/disk';
import { namesIn, statAt } from '../../workspace/list-tree';
import { repositoryOf } from '../../workspace/repository';
import type { Checkout } from '../checkout';
import { type FindHidden, NO_EFFECTS, type Place } from '../place';
import { realFiles } from '../real';
import { pythonEnvironments } from '../venvs';
import type { JobNetwork } from './job-network';
import type { Sandbox } from './sandbox';

// Writing to any of these paths would let a command run code later, outside the sandbox.
const IN_A_ROOT = ['.vscode', '.mcp.json', '.redlineignore', 'redline.json'];
const IN_GIT_DATA = ['hooks', 'config', 'config.worktree', 'commondir', 'gitdir', 'modules'];
// Creating one of these files would point git at another configuration, and only what exists can be
// made read-only.
const NEVER_NEW = ['commondir', 'config.worktree'];

/** Other worktrees keep their own configuration in the shared data. */
function otherWorktrees({ repositories }: Checkout): string[] {
  const own = repositories.map(({ gitDir }) => gitDir);
  return repositories.flatMap(({ commonDir }) => {
    const folder = join(commonDir, 'worktrees');
    const all = namesIn(folder).map((name) => join(folder, name));
    return all.some((dir) => own.includes(dir))
      ? all.filter((dir) => !own.includes(dir))
      : [folder];
  });
}

/** Returns a place that runs commands on the real files, inside a sandbox. */
export function sandboxedFiles(
  checkout: Checkout,
  scratch: string,
  findHidden: FindHidden,
  sandbox: Sandbox,
  jobs: JobNetwork,
): Place {
  const [temp, caches] = [join(scratch, 'temp'), join(scratch, 'caches')];
  const roots = checkout.roots.flatMap((root) => root.dir ?? []);
  // A submodule's superproject is not the agent's to commit to.
  const own = roots.map((dir) => repositoryOf(dir)?.top);
  const repositories = checkout.repositories.filter(({ top }) => own.includes(top));
  const gitData = [
    ...new Set(repositories.flatMap(({ commonDir, gitDir }) => [commonDir, gitDir])),
  ];
  const inGitData = (names: string[]): string[] =>
    gitData.flatMap((dir) => names.map((name) => join(dir, name)));
  return {
    ...realFiles(checkout.dir),
    isolation: 'sandbox',
    caveat: 'It runs in the sandbox, where it can change files in the workspace.',
    async prepare(_, { argv, text, folder, background, scratchpad, grants }) {
      const share = grants?.share.map((name) => resolve(checkout.dir, name)) ?? [];
      const hidden = (await findHidden('this turn')).filter(
        (file) => !(checkout.has(file) && share.includes(file)),
      );
      for (const dir of [temp, ...repositories.map(({ commonDir }) => join(commonDir, 'hooks'))]) {
        if (!statAt(dir)) await mkdir(dir, { recursive: true });
      }
      const missing = inGitData(NEVER_NEW).filter((file) => !existsSync(file));
      const guarded = [
        ...roots.map((dir) => join(dir, '.git')).filter((path) => statAt(path)?.isFile()),
        ...roots.flatMap((dir) => IN_A_ROOT.map((name) => join(dir, name))),
        ...inGitData(IN_GIT_DATA),
        ...otherWorktrees(checkout),
      ];
      const { shared, reach, leave } = await jobs.join({ background, network: false });
      const launch = sandbox.wrap(argv, {
        cwd: join(checkout.dir, folder),
        // As a mount of its own, git's data cannot be renamed and replaced.
        writable: [...roots, ...gitData, ...(scratchpad ? [scratchpad] : [])],
        // A command may have made a link, and nothing is mounted through one.
        readOnly: guarded
          .filter(existsSync)
          .map(realLocation)
          .filter((path) => checkout.has(path)),
        visible: [...checkout.trees, ...checkout.linked, ...pythonEnvironments(checkout, text)],
        hidden: hidden.filter((path) => !(checkout.has(path) && statAt(path)?.isSymbolicLink())),
        env: scrubbedEnvironment(false),
        temp,
        caches,
        background,
        network: false,
        shared,
      });
      return {
        launch,
        reach,
        writesTo: [checkout.dir],
        async finish() {
          leave();
          await Promise.all(missing.map((file) => rm(file, { force: true })));
          return NO_EFFECTS;
        },
      };
    },
  };
}
