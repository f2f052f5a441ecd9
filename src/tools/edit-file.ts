import * as z from 'zod';
import { replaceText } from '../text/replace';
import { Problem } from '../util/errors';
import { byPath, defineTool } from './tool';

export const editFile = defineTool({
  name: 'edit_file',
  description:
    'Change part of a file that you have seen: replaces old_string, which must occur exactly once unless replace_all. ' +
    'Copy it without line numbers. An empty old_string creates a new file.',
  schema: z.object({
    path: z.string(),
    old_string: z.string(),
    new_string: z.string(),
    replace_all: z.boolean().default(false),
  }),
  inScratchpad: byPath,
  affects: 'change',
  icon: 'edit',
  title: ({ path, old_string }) => `${old_string === '' ? 'Create' : 'Edit'} ${path}`,
  isOffered: ({ patches }) => !patches,
  async run({ path, old_string, new_string, replace_all }, { files }) {
    const file = await files.open(path, 'change');
    if (old_string === '' && file.text !== '') {
      throw new Problem(
        `${path} exists, and an empty old_string only creates files. Read it, then give the text to replace.`,
      );
    }
    if (old_string !== '' && file.state.kind === 'absent') throw await files.missing(path);
    files.knowledge.requireRead(file, [old_string]);
    const text =
      old_string === '' ? new_string : replaceText(file.text, old_string, new_string, replace_all);
    return files.propose(file, text);
  },
});
