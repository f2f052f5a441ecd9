import { resolve } from 'node:path';
import type { Candidate } from '../checks/candidate';
import type { Executor, HiddenFile } from '../checks/executor';
import { type Grants, reachesOut } from '../exec/grants';
import type { Place } from '../exec/place';
import type { Boundary } from '../policy/boundary';
import { newId } from '../util/hash';
import type { CommandRunner } from './command-runner';
import type { Host } from './host';

/** Says whether altered code may run with no sandbox, and asks the user unless a setting answers. */
export async function allowsUnsandboxed(
  { settings, approver }: Pick<Host, 'settings' | 'approver'>,
  signal: AbortSignal,
  reachesOut: boolean,
): Promise<boolean> {
  return Boolean(settings().unsandboxed || (await approver.allowUnsandboxed?.(signal, reachesOut)));
}

interface ExecutorOptions {
  /** What the agent has installed lies only in its own place, so then every check runs there. */
  hasInstalls?(): boolean;
  /** No model reads the output, so a run in a sandbox without a network sees the hidden files. */
  hasNoModel?: boolean;
  offer?: Executor['offer'];
}

export function executorOf(
  runner: CommandRunner,
  boundary: Boundary,
  { hasInstalls = () => false, hasNoModel = false, offer }: ExecutorOptions = {},
): Executor {
  const { places, leftovers } = runner;

  const inAgentsPlace = async <T>(
    candidate: Candidate,
    work: (place: Place) => Promise<T>,
  ): Promise<T> => {
    const place = await places.get('draft', boundary);
    await place.discardLeftovers(await leftovers.notInstalled(await place.leftovers()));
    const before = await place.leftovers();
    const result = await work(place);
    const after = await place.leftovers();
    const run = { kind: 'check', isPure: true, before, after } as const;
    candidate.doubts.push(...(await leftovers.account({ ...candidate.outline, ...run })));
    return result;
  };

  const seesAll = ({ isolation }: Place, grants: Grants): boolean =>
    hasNoModel && isolation === 'contained' && !reachesOut(grants);
  return {
    offer,
    async run(command) {
      const grants = await runner.allowances.grants();
      const shownHidden = seesAll(command.place, grants)
        ? (await places.hiddenInCheckout()).map(({ file }) => file)
        : command.shownHidden;
      return runner.runRequested({ ...command, shownHidden, grants, boundary, isCheck: true });
    },
    withFolder: (work) => runner.withFolder(newId(), work),
    async hiddenFiles() {
      const [place, grants] = [
        await places.get('checks', boundary),
        await runner.allowances.grants(),
      ];
      const isShared = ({ file }: HiddenFile): boolean =>
        grants.share.some((name) => resolve(runner.dir, name) === file);
      return seesAll(place, grants)
        ? []
        : (await places.hiddenInCheckout()).filter((file) => !isShared(file));
    },
    async isolation() {
      const { isolation } = await places.get('checks', boundary);
      const isOpen = reachesOut(await runner.allowances.grants());
      // Outside a container, runs would share their ports and temporary files.
      return {
        isolation,
        reachesOut: isOpen,
        allowsParallelRuns: isolation === 'contained' && !hasInstalls() && !isOpen,
      };
    },
    async inCleanPlace(candidate, lane, work) {
      if (!candidate.drafted) return work(await places.get('real', boundary));
      if (hasInstalls() && lane !== 'private') return inAgentsPlace(candidate, work);
      const name = lane === 'private' ? lane : (`checks${lane || ''}` as const);
      const place = await places.get(name, boundary);
      await place.discardLeftovers();
      return work(place);
    },
  };
}
