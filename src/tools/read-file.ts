import * as z from 'zod';
import { markOf, rangesOf } from '../chat/seen';
import { outlineOf, outlineText } from '../code/outline';
import { bareLines, numbered } from '../text/lines';
import { Problem } from '../util/errors';
import { clipEnd, joinLines, plural } from '../util/text';
import { contentHash } from '../workspace/workspace';
import { notingLeftovers } from './leftover-note';
import { notebookNote } from './notebook';
import type { OpenFile } from './open-file';
import type { ToolOutput } from './output';
import { byPath, defineTool, maxResultChars } from './tool';

const MAX_LINE_CHARS = 2000;
const DEFAULT_LIMIT = 2000;
const MAX_LINES_IN_SMALL_WINDOW = 500;
const FIRST_PAGE_LINES = 80;

function pageOf(
  { path, state, format, notebook }: OpenFile,
  lines: string[],
  offset: number,
  limit: number,
  maxChars: number,
): ToolOutput {
  const page: string[] = [];
  let chars = 0;
  for (const line of lines.slice(offset, offset + limit)) {
    const isCut = line.length > MAX_LINE_CHARS;
    const shown = isCut
      ? `${clipEnd(line, MAX_LINE_CHARS)} [Line cut: ${line.length} characters.]`
      : line;
    chars += shown.length + 8;
    if (chars > maxChars && page.length > 0) break;
    page.push(shown);
  }
  const end = offset + page.length;
  const more = `[Lines ${offset + 1}-${end} of ${lines.length}. For more, call read_file with offset ${end}.]`;
  const guess = `[Not UTF-8: shown as ${format.encoding}, which is a guess. ASCII edits are safe.]`;
  const unseen = [...lines.keys()].filter((index) => page[index - offset] !== lines[index]);
  return {
    text: joinLines(
      numbered(page, offset + 1),
      end < lines.length && more,
      format.isGuess && guess,
      notebook && notebookNote(notebook, offset, end, Math.max(1, maxChars - chars)),
    ),
    seen: { [path]: markOf(contentHash(state), rangesOf(unseen)) },
  };
}

export const readFile = defineTool({
  name: 'read_file',
  description:
    'Read a text file as numbered lines. Use before editing it. offset skips lines; limit defaults to 2000.',
  schema: z.object({
    path: z.string(),
    offset: z.int().min(0).default(0),
    limit: z.int().min(1).default(DEFAULT_LIMIT),
  }),
  inScratchpad: byPath,
  affects: 'read',
  icon: 'file',
  title: ({ path, offset }) => `Read ${path}${offset > 0 ? ` from line ${offset + 1}` : ''}`,
  run: notingLeftovers(async ({ path, offset, limit }, { files, situation }) => {
    const file = await files.openExisting(path, 'read');
    const lines = bareLines(file.text);
    if (lines.length === 0) {
      return { text: '[The file is empty.]', seen: { [file.path]: contentHash(file.state) } };
    }
    if (offset >= lines.length) {
      throw new Problem(`${path} has only ${plural(lines.length, 'line')}. Use a smaller offset.`);
    }
    const maxChars = maxResultChars(situation) - 200;
    const isTooLarge =
      file.text.length > maxChars ||
      (situation.compact && lines.length > MAX_LINES_IN_SMALL_WINDOW);
    if (!isTooLarge || offset > 0 || limit !== DEFAULT_LIMIT) {
      return pageOf(file, lines, offset, limit, maxChars);
    }

    const outline = outlineText(await outlineOf(file.path, file.text), maxChars / 3);
    const page = pageOf(file, lines, 0, FIRST_PAGE_LINES, maxChars / 3);
    const text = joinLines(
      `${path} has ${plural(lines.length, 'line')}, too many to show. Read the part you need with offset and limit.`,
      outline && `Outline:\n${outline}\n`,
      page.text,
    );
    return { ...page, text };
  }),
});
