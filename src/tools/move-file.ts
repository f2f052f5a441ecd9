import * as z from 'zod';
import { ABSENT } from '../workspace/workspace';
import { defineTool } from './tool';

export const moveFile = defineTool({
  name: 'move_file',
  description: 'Move or rename one file. Use instead of mv.',
  schema: z.object({ from: z.string(), to: z.string() }),
  affects: 'change',
  icon: 'arrow-right',
  title: ({ from, to }) => `Move ${from} to ${to}`,
  isOffered: ({ compact }) => !compact,
  async run({ from, to }, { files }) {
    const { path, state } = await files.openToRemove(from);
    const target = await files.vacancy(to, path);
    return {
      text: '',
      changes: [
        { path, base: state, next: ABSENT },
        { path: target, base: ABSENT, next: state },
      ],
      seen: files.knowledge.after({ path, state }, { path: target, state }),
    };
  },
});
