import { stripVTControlCharacters } from 'node:util';
import * as z from 'zod';
import { cellText } from '../text/cells';
import type { TextFile } from '../text/encoding';
import { bareLines } from '../text/lines';
import { Notebook } from '../text/notebook';
import { Problem } from '../util/errors';
import { clipEnd, clipMiddle, joinLines } from '../util/text';
import type { OpenFile } from './open-file';

const MAX_OUTPUT_CHARS = 600;
const HOW_TO_EDIT =
  '[A notebook, shown as its cells. Edit this text. A line "# %% [code]" or "# %% [markdown]" starts a new cell. Move a cell in one edit.]';

const Text = z.lazy(() =>
  z.union([z.string(), z.array(z.string()).transform((lines) => lines.join(''))]),
);
const Output = z.lazy(() =>
  z
    .union([
      z.object({ text: Text }).transform(({ text }) => text),
      z
        .object({ ename: z.string(), evalue: z.string() })
        .transform((error) => `${error.ename}: ${error.evalue}`),
      z
        .object({ data: z.object({ 'text/plain': Text }) })
        .transform(({ data }) => data['text/plain']),
    ])
    .catch('(not text)'),
);

/** Returns the note that follows these lines of a notebook when they are read. */
export function notebookNote(
  { cells }: Notebook,
  from: number,
  to: number,
  maxChars: number,
): string {
  let line = 0;
  const outputs = cells.flatMap((cell) => {
    const start = line;
    line += bareLines(cellText(cell)).length;
    const text = (cell.stored.outputs ?? [])
      .map((output) => Output.parse(output).trimEnd())
      .join('\n');
    if (!text || line <= from || start >= to) return [];
    return `[Output of the cell at line ${start + 1}:]\n${clipMiddle(stripVTControlCharacters(text), MAX_OUTPUT_CHARS)}`;
  });
  return joinLines(HOW_TO_EDIT, clipEnd(outputs.join('\n'), maxChars));
}

/**
 * Models also write a notebook's JSON. If the notebook exists, only the cells are taken from that
 * JSON, and the rest is kept.
 */
export function notebookEdit({ path, state, format, notebook }: OpenFile, text: string): TextFile {
  if (notebook && !/^\s*\{\s*"/.test(text)) return { text, format };
  const written = text.trim() ? Notebook.parse(text) : undefined;
  if (!written) {
    const advice = notebook
      ? 'Write its cells as read_file shows them.'
      : 'Only valid JSON of format 4 can be edited: mend it, or run jupyter nbconvert --to notebook.';
    throw new Problem(`That would leave ${path} an invalid notebook. ${advice}`);
  }
  if (notebook && state.kind === 'file') return { text: written.text, format };
  return { text, format: { ...format, wrap: undefined } };
}
