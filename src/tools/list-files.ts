import * as z from 'zod';
import { joinLines } from '../util/text';
import { notingLeftovers } from './leftover-note';
import { SKIPPED, scopeOf } from './scope';
import { byPath, defineTool } from './tool';

const MAX_FILES = 200;

export const listFiles = defineTool({
  name: 'list_files',
  description:
    'List files under path that match a glob pattern (default **/*), newest first. Use to explore or find a file by name.',
  schema: z.object({ pattern: z.string().default('**/*'), path: z.string().default('.') }),
  inScratchpad: byPath,
  affects: 'read',
  icon: 'list-tree',
  title: ({ pattern, path }) =>
    `List ${pattern === '**/*' ? 'files' : pattern}${path === '.' ? '' : ` in ${path}`}`,
  run: notingLeftovers(async ({ pattern, path }, context) => {
    const asFolder =
      /^[^*?{|!]*[^*?{|!/]$/.test(pattern) && (await scopeOf(path, `${pattern}/`, context));
    const scope = asFolder && !asFolder.glob ? asFolder : await scopeOf(path, pattern, context);
    const found = await context.files.finder.list({ ...scope, limit: MAX_FILES + 1 });
    if (found.length === 0)
      return { text: joinLines(`No files match ${pattern}. ${SKIPPED}`, scope.note()) };
    const more = `[The newest ${MAX_FILES} files. Narrow the pattern or the path to see others.]`;
    return {
      text: joinLines(...found.slice(0, MAX_FILES), found.length > MAX_FILES && more, scope.note()),
    };
  }),
});
