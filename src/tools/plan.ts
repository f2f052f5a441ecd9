import * as z from 'zod';
import { PlanStep } from '../chat/events';
import { Problem } from '../util/errors';
import { defineTool } from './tool';

export const MAX_PLAN_STEPS = 20;
const MAX_NOTES_CHARS = 4000;

export const plan = defineTool({
  name: 'plan',
  description:
    'For work of several steps: set a short checklist and keep it current. notes holds facts you must not forget; both survive when old messages are dropped.',
  schema: z.object({ steps: z.array(PlanStep).optional(), notes: z.string().optional() }),
  affects: 'read',
  icon: 'checklist',
  title: ({ steps }) => (steps ? 'Update the plan' : 'Take notes'),
  isOffered: ({ compact }) => !compact,
  async run(args, { chat }) {
    const { steps = chat.ledger.plan, notes = chat.ledger.notes } = args;
    if (steps.length > MAX_PLAN_STEPS || notes.length > MAX_NOTES_CHARS) {
      throw new Problem(
        `Keep it short: at most ${MAX_PLAN_STEPS} steps, and ${MAX_NOTES_CHARS} characters of notes.`,
      );
    }
    chat.emit({ type: 'plan', steps, notes });
    return { text: 'Saved.' };
  },
});
