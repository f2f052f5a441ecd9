import * as z from 'zod';
import { byPath, defineTool } from './tool';

export const writeFile = defineTool({
  name: 'write_file',
  description:
    'Create a file and its folders, or replace all of a file you have read. Not for small changes.',
  schema: z.object({ path: z.string(), content: z.string() }),
  mend(args) {
    const isJson =
      /\.json$/i.test(String(args.path)) && args.content && typeof args.content === 'object';
    return isJson ? { ...args, content: `${JSON.stringify(args.content, null, 2)}\n` } : args;
  },
  inScratchpad: byPath,
  affects: 'change',
  icon: 'new-file',
  title: ({ path }) => `Write ${path}`,
  async run({ path, content }, { files }) {
    return files.proposeWhole(await files.open(path, 'change'), content);
  },
});
