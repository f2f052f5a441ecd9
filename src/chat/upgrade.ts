import * as z from 'zod';
import { CommandLine } from '../checks/command-line';

// Before version 4, only these opening words told what a message had started.
const ASSIGNMENTS = [
  ['review', 'Review the diff that follows. Look for defects, security risks and'],
  ['edit-here', 'Change the selected lines as the user asks. You have them below,'],
] as const;

const OldEvent = z.lazy(() =>
  z.discriminatedUnion('type', [
    z.looseObject({
      type: z.literal('user'),
      expanded: z.string(),
      assignment: z.undefined().optional(),
    }),
    // Version 1 marked a run on a draft with the hash of its content, and did not note installs.
    z.looseObject({
      type: z.literal('ran'),
      run: z.looseObject({
        command: z.string(),
        exitCode: z.number().nullable(),
        content: z.string(),
      }),
    }),
  ]),
);

/** Brings a stored event to today's form. Nothing else in Redline knows of older versions of the log. */
export function upgraded(stored: unknown): unknown {
  const event = OldEvent.safeParse(stored).data;
  if (event?.type === 'user') {
    return {
      ...event,
      assignment: ASSIGNMENTS.find(([, words]) => event.expanded.startsWith(words))?.[0],
    };
  }
  if (!event) return stored;
  const { content: _, ...run } = event.run;
  const install = run.exitCode === 0 ? new CommandLine(run.command).installPart() : undefined;
  return { ...event, run: { ...run, drafted: true, install } };
}
