import * as z from 'zod';
import { defineTool } from './tool';

const MAX_CHOICES = 6;

export const askUser = defineTool({
  name: 'ask_user',
  description:
    'Ask the user one question that the work depends on, and that the code cannot answer. Put the choice that you recommend first. They may also answer in their own words.',
  schema: z.object({
    question: z.string().trim().min(1).max(2000),
    choices: z.array(z.string().trim().min(1).max(300)).max(MAX_CHOICES).default([]),
  }),
  affects: 'read',
  waitsForUser: true,
  icon: 'question',
  title: ({ question }) => question.replace(/\*\*|`/g, ''),
  isOffered: ({ readOnly, inBackground = false, compact }) =>
    (readOnly || inBackground) && !compact,
  async run(question, { ask, callId }) {
    const goOn = 'Choose what seems best, and say what you assumed.';
    if (!ask) return { text: `Nobody is there to answer. ${goOn}` };
    const answer = await ask({ id: callId, ...question });
    return { text: answer ? `The user answered: ${answer}` : `The user left this open. ${goOn}` };
  },
});
