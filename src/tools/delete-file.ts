import * as z from 'zod';
import { ABSENT } from '../workspace/workspace';
import { byPath, defineTool } from './tool';

export const deleteFile = defineTool({
  name: 'delete_file',
  description: 'Delete one file. Use instead of rm, so that it is reviewed and can be undone.',
  schema: z.object({ path: z.string() }),
  inScratchpad: byPath,
  affects: 'change',
  icon: 'trash',
  title: ({ path }) => `Delete ${path}`,
  isOffered: ({ compact }) => !compact,
  async run(args, { files }) {
    const { path, state } = await files.openToRemove(args.path);
    return { text: '', changes: [{ path, base: state, next: ABSENT }] };
  },
});
