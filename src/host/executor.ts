import type { Candidate } from '../checks/candidate';
import type { Executor } from '../checks/executor';
import type { Place } from '../exec/place';
import type { Boundary } from '../policy/boundary';
import type { CommandRunner } from './command-runner';
import type { Host } from './host';

/** Says whether altered code may run with no sandbox, and asks the user unless a setting answers. */
export async function allowsUnsandboxed(
  { settings, approver }: Pick<Host, 'settings' | 'approver'>,
  signal: AbortSignal,
): Promise<boolean> {
  return Boolean(settings().unsandboxed || (await approver.allowUnsandboxed?.(signal)));
}

/** What the agent has installed lies only in its own place, so with `hasInstalls` every check runs there. */
export function executorOf(
  runner: CommandRunner,
  boundary: Boundary,
  hasInstalls: () => boolean = () => false,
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
    const run = { kind: 'check', isPure: true, builds: false, before, after } as const;
    candidate.doubts.push(...(await leftovers.account({ ...candidate.outline, ...run })));
    return result;
  };

  return {
    run: (command) => runner.runRequested({ ...command, boundary, isCheck: true }),
    async isolation() {
      const { isolation } = await places.get('checks', boundary);
      // Outside a container, runs would share their ports and temporary files.
      return { isolation, allowsParallelRuns: isolation === 'contained' && !hasInstalls() };
    },
    async inCleanPlace(candidate, lane, work) {
      if (!candidate.drafted) {
        const result = await work(await places.get('real', boundary));
        await candidate.followDisk();
        return result;
      }
      if (hasInstalls()) return inAgentsPlace(candidate, work);
      const place = await places.get(lane === 0 ? 'checks' : `checks${lane}`, boundary);
      await place.discardLeftovers();
      return work(place);
    },
  };
}
