import * as z from 'zod';
import { defineTool } from './tool';

export const explore = defineTool({
  name: 'explore',
  description:
    'Hand a question that needs much reading to a read-only helper. It sees only the question, and returns only its conclusion.',
  schema: z.object({ question: z.string().min(1) }),
  affects: 'read',
  icon: 'telescope',
  title: ({ question }) => `Explore: ${question}`,
  isOffered: ({ compact }) => !compact,
  run: ({ question }, { delegate }) => delegate(question),
});
