import { contentKey } from '../draft/evidence';
import type { Content, Place } from '../exec/place';
import type { Jobs } from '../exec/process/jobs';
import { runCommand, startJob } from '../exec/run';
import { detectShell } from '../exec/shell/shell';
import type { Commands } from '../tools/tool';

/** Without `content`, the commands run on the real files. */
export function commandsIn(
  place: () => Promise<Place>,
  content: (() => Promise<Content>) | undefined,
  jobs: Jobs,
): Commands {
  return {
    shell: detectShell(),
    jobs,
    start: async (request) =>
      startJob(await place(), (await content?.()) ?? new Map(), request, jobs),
    async run(request) {
      const seen = (await content?.()) ?? new Map();
      const full = { ...request, folder: '', isCheck: false };
      const finished = await runCommand(await place(), seen, full, jobs);
      if (!content) return finished;
      const { changes, doubts, run } = finished;
      for (const { path, next } of changes) seen.set(path, next);
      const changed = changes.some(({ base }) => base.kind !== 'absent')
        ? 'It changed files as it ran, so it did not check the result.'
        : undefined;
      const unverified = doubts[0] ?? changed;
      return { ...finished, run: { ...run, content: contentKey(seen), unverified } };
    },
  };
}
