import * as z from 'zod';
import { inStyleOf } from '../text/endings';
import { Problem } from '../util/errors';
import { defineTool } from './tool';

export const writeFile = defineTool({
  name: 'write_file',
  description:
    'Create a file and its folders, or replace all of a file you have read. For small changes use edit_file.',
  schema: z.object({ path: z.string(), content: z.string() }),
  affects: 'change',
  icon: 'new-file',
  title: ({ path }) => `Write ${path}`,
  async run({ path, content }, { files }) {
    const file = await files.open(path, 'change');
    files.requireRead(file);
    if (!files.isKnown(file)) {
      throw new Problem(
        `${path} has changed since you read it. Read it again, so that those changes are kept.`,
      );
    }
    // The file's own mark is written back; a second one from the model would double it.
    const text = file.format.bom.length > 0 ? content.replace(/^\ufeff/, '') : content;
    const output = files.propose(file, inStyleOf(file.text, text));
    const replacesAll = file.text !== '';
    return { ...output, changes: output.changes?.map((change) => ({ ...change, replacesAll })) };
  },
});
