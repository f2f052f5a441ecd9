import * as z from 'zod';
import { viewOf } from '../changes/text-of';
import { markOf, rangesOf } from '../chat/seen';
import { outlineOf, outlineText } from '../code/outline';
import { bareLines, numbered } from '../text/lines';
import { Denied, Problem } from '../util/errors';
import { registerPrivateKeys } from '../util/secrets/private-keys';
import { clipEnd, joinLines, plural } from '../util/text';
import { readState } from '../workspace/disk';
import { contentHash } from '../workspace/workspace';
import { notebookNote } from './notebook';
import type { OpenFile } from './open-file';
import type { ToolOutput } from './output';
import { pictureOf } from './picture';
import { byPath, defineTool, maxResultChars, type Situation, type ToolContext } from './tool';

const MAX_LINE_CHARS = 2000;
const DEFAULT_LIMIT = 2000;
const MAX_LINES_IN_SMALL_WINDOW = 500;
const FIRST_PAGE_LINES = 80;

const IMAGE_NAME = /\.(png|jpe?g|gif|webp)$/i;

interface ReadRequest {
  path: string;
  offset: number;
  limit: number;
}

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
    'Read a text file as numbered lines, or look at an image. Use before editing it. offset skips lines; limit defaults to 2000.',
  schema: z.object({
    path: z.string(),
    offset: z.int().min(0).default(0),
    limit: z.int().min(1).default(DEFAULT_LIMIT),
  }),
  inScratchpad: byPath,
  affects: 'read',
  icon: 'file',
  title: ({ path, offset }) => `Read ${path}${offset > 0 ? ` from line ${offset + 1}` : ''}`,
  async run(args, context) {
    const { path } = args;
    const apart = await findApart(path, context);
    if (!apart) return readInWorkspace(args, context);
    const state = await readState(apart, path);
    if (state.kind !== 'file') throw new Problem(`${path} does not exist.`);
    const picture = pictureOf(path, state.bytes);
    if (picture) return shown(picture);
    const view = viewOf(path, state, undefined);
    if (!view) throw new Problem(`${path} is a binary file, so it cannot be read as text.`);
    registerPrivateKeys(view.text);
    // Reading it gives no right to edit the real file of that name.
    return {
      ...(await pageFor({ path, state, ...view }, args, context.situation)),
      seen: undefined,
    };
  },
});

const shown = (picture: string): ToolOutput => ({ text: 'The image follows.', images: [picture] });

/** Gives the path on disk of a file that is outside the workspace, or that only the draft's commands have. */
async function findApart(
  path: string,
  { files, commands, situation, admitFile }: ToolContext,
): Promise<string | undefined> {
  let own: string;
  try {
    own = files.resolve(path, 'read');
  } catch (error) {
    const isOutside =
      error instanceof Denied && error.rule === 'outside-workspace' && !path.includes('$SCRATCH');
    if (!isOutside || !situation.hasShell) throw error;
    return admitFile(path);
  }
  return situation.drafting ? commands.leftoverAt(own) : undefined;
}

async function readInWorkspace(
  args: ReadRequest,
  { files, situation }: ToolContext,
): Promise<ToolOutput> {
  const { path } = args;
  const state = IMAGE_NAME.test(path)
    ? await files.changeset.read(files.resolve(path, 'read'))
    : undefined;
  const picture = state?.kind === 'file' && pictureOf(path, state.bytes);
  return picture
    ? shown(picture)
    : pageFor(await files.openExisting(path, 'read'), args, situation);
}

async function pageFor(
  file: OpenFile,
  { path, offset, limit }: ReadRequest,
  situation: Situation,
): Promise<ToolOutput> {
  const lines = bareLines(file.text);
  if (lines.length === 0) {
    return { text: '[The file is empty.]', seen: { [file.path]: contentHash(file.state) } };
  }
  if (offset >= lines.length) {
    throw new Problem(`${path} has only ${plural(lines.length, 'line')}. Use a smaller offset.`);
  }
  const maxChars = maxResultChars(situation) - 200;
  const isTooLarge =
    file.text.length > maxChars || (situation.compact && lines.length > MAX_LINES_IN_SMALL_WINDOW);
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
}
