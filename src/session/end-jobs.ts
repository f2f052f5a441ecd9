import type { Chat } from '../chat/chat';
import type { Job } from '../exec/process/job';
import { oneLine } from '../util/text';

/** Ends jobs along with something else, and says so of those that ran in the background. */
export async function endJobs(
  chat: Chat,
  jobs: Job[],
  along: 'the turn' | 'the draft',
): Promise<void> {
  const ended = Promise.all(jobs.map((job) => job.end('stopped')));
  for (const { command } of jobs.filter(({ isBackground }) => isBackground))
    chat.tellUser(`This job has ended with ${along}: ${oneLine(command, 200)}`);
  await ended;
}
