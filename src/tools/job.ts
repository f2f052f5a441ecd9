import * as z from 'zod';
import { MAX_COMMAND_SECONDS } from '../exec/run';
import { within } from '../util/async';
import { reportJob } from './job-report';
import { defineTool } from './tool';

export const job = defineTool({
  name: 'job',
  description:
    "Read a command's new output, or page through it from a byte offset. wait: seconds to wait for its end. stop ends it.",
  schema: z.object({
    id: z.int(),
    offset: z.int().min(0).optional(),
    wait: z.number().min(0).default(0),
    stop: z.boolean().default(false),
  }),
  affects: 'read',
  icon: 'server-process',
  title: ({ id, stop }) => `${stop ? 'Stop' : 'Read'} job ${id}`,
  isOffered: ({ compact, hasShell, readOnly }) => hasShell && !compact && !readOnly,
  async run({ id, offset, wait, stop }, { commands, situation }) {
    const found = commands.jobs.get(String(id));
    if (stop) await found.end('stopped');
    else await within(Math.min(wait, MAX_COMMAND_SECONDS) * 1000, found.done);
    return { text: await reportJob(found, situation, offset) };
  },
});
