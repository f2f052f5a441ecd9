import type { Candidate } from '../checks/candidate';
import type { Executor } from '../checks/executor';
import type { Place } from '../exec/place';
import type { Boundary } from '../policy/boundary';
import { newId } from '../util/hash';
import type { CommandRunner } from './command-runner';
import type { Host } from './host';

/** Says whether altered code may run with no sandbox, and asks the user unless a setting answers. */
export async function allowsUnsandboxed(
  { settings, approver }: Pick<Host, 'settings' | 'approver'>,
  signal: AbortSignal,
): Promise<boolean> {
  return Boolean(settings().unsandboxed || (await approver.allowUnsandboxed?.(signal)));
}

interface ExecutorOptions {
  /** What the agent has installed lies only in its own place, so then every check runs there. */
  hasInstalls?(): boolean;
  /** No model reads the output, so a run in a sandbox without a network sees the hidden files. */
  hasNoModel?: boolean;
}

export function executorOf(
  runner: CommandRunner,
  boundary: Boundary,
  { hasInstalls = () => false, hasNoModel = false }: ExecutorOptions = {},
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

  return {
    async run(command) {
      const seesAll = hasNoModel && command.place.isolation === 'contained';
      const shownHidden = seesAll
        ? (await places.hiddenInCheckout()).map(({ file }) => file)
        : command.shownHidden;
      return runner.runRequested({ ...command, shownHidden, boundary, isCheck: true });
    },
    withFolder: (work) => runner.withFolder(newId(), work),
    async hiddenFiles() {
      const { isolation } = await places.get('checks', boundary);
      return hasNoModel && isolation === 'contained' ? [] : places.hiddenInCheckout();
    },
    async isolation() {
      const { isolation } = await places.get('checks', boundary);
      // Outside a container, runs would share their ports and temporary files.
      return { isolation, allowsParallelRuns: isolation === 'contained' && !hasInstalls() };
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
