import * as z from 'zod';
import { joinLines } from '../util/text';
import { notingLeftovers } from './leftover-note';
import { defineTool } from './tool';

const MAX_RESULTS = 1000;

export const searchFiles = defineTool({
  name: 'search_files',
  description:
    'Search file contents with a regex; returns path:line:text. Use to find where something is defined or used. glob limits the files.',
  schema: z.object({
    pattern: z.string().min(1),
    path: z.string().default('.'),
    glob: z.string().optional(),
    max_results: z.int().min(1).default(100),
  }),
  affects: 'read',
  icon: 'search',
  title: ({ pattern }) => `Search for ${pattern}`,
  run: notingLeftovers(async ({ pattern, path, glob, max_results }, { files, signal }) => {
    const limit = Math.min(max_results, MAX_RESULTS);
    const scope = { path: files.resolveScope(path), glob, limit: limit + 1, signal };
    const matches = await files.finder.search(pattern, scope);
    if (matches.length === 0) {
      return {
        text: 'No matches in the contents of files. To find a file by its name, use list_files.',
      };
    }
    const lines = matches
      .slice(0, limit)
      .map((match) => `${match.path}:${match.line}:${match.text}`);
    const more = `[Stopped at ${limit} matches. Narrow the pattern, path or glob.]`;
    return { text: joinLines(...lines, matches.length > limit && more) };
  }),
});
