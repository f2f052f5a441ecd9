import * as z from 'zod';
import { firstMatches, type Match } from '../search/engine';
import { joinLines } from '../util/text';
import { traced } from '../util/trace';
import type { Files } from './files';
import { notingLeftovers } from './leftover-note';
import { SKIPPED, scopeOf } from './scope';
import { byPath, defineTool } from './tool';

const MAX_RESULTS = 1000;

/** Only the rest of its file tells a line of a private key from other base 64. */
async function registerKeysAround(matches: Match[], files: Files): Promise<void> {
  const suspects = matches.filter(({ text }) => /[A-Za-z\d+/]{40}|[A-Za-z\d+/]{15}=/.test(text));
  for (const path of new Set(suspects.map((match) => match.path)))
    await files.open(path, 'read').catch(traced(`Reading ${path}`));
}

export const searchFiles = defineTool({
  name: 'search_files',
  description:
    'Search file contents with a regex; returns path:line:text. Use to find where something is defined or used. glob limits the files; context adds lines around each match.',
  schema: z.object({
    pattern: z.string().min(1),
    path: z.string().default('.'),
    glob: z.string().optional(),
    context: z.int().min(0).max(50).default(0),
    max_results: z.int().min(1).default(100),
  }),
  inScratchpad: byPath,
  affects: 'read',
  icon: 'search',
  title: ({ pattern }) => `Search for ${pattern}`,
  run: notingLeftovers(async ({ pattern, path, glob, context: around, max_results }, context) => {
    const limit = Math.min(max_results, MAX_RESULTS);
    const scope = await scopeOf(path, glob, context);
    const found = await context.files.finder.search(pattern, {
      ...scope,
      context: around,
      limit: limit + 1,
    });
    if (found.length === 0) {
      const none = scope.note()
        ? 'Nothing was found in the files that could be read.'
        : 'No matches in the contents of files.';
      return {
        text: joinLines(
          `${none} ${SKIPPED} To find a file by its name, use list_files.`,
          /\\[n|]|\n/.test(pattern) &&
            'A match lies within one line, and alternatives are written a|b.',
          scope.note(),
        ),
      };
    }
    const shown = firstMatches(found, limit);
    await registerKeysAround(shown, context.files);
    const lines = shown.map(({ path: file, line, text, isContext }) =>
      [file, line, text].join(isContext ? '-' : ':'),
    );
    const more = `[Stopped at ${limit} matches. Narrow the pattern, path or glob.]`;
    return { text: joinLines(...lines, found.length > shown.length && more, scope.note()) };
  }),
});
