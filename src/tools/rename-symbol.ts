import * as z from 'zod';
import type { TextEdit } from '../code/language';
import { withEndingsOf } from '../text/endings';
import { endingOf, splitLines } from '../text/lines';
import { Problem } from '../util/errors';
import type { ToolOutput } from './output';
import { mentionsOf, placeOf } from './symbols';
import { defineTool } from './tool';

function applyEdits(text: string, edits: TextEdit[]): string {
  const lines = splitLines(text);
  const starts = [0];
  for (const line of lines) starts.push((starts.at(-1) ?? 0) + line.length);
  const offsetOf = ({ line, column }: TextEdit['start']): number =>
    (starts[line - 1] ?? text.length) + column;
  let result = '';
  let position = 0;
  for (const edit of edits.toSorted((a, b) => offsetOf(a.start) - offsetOf(b.start))) {
    const [start, end] = [offsetOf(edit.start), offsetOf(edit.end)];
    const ending = endingOf(lines[edit.end.line - 1] ?? '') || undefined;
    result +=
      text.slice(position, start) + withEndingsOf(text.slice(start, end), edit.text, ending);
    position = end;
  }
  return result + text.slice(position);
}

export const renameSymbol = defineTool({
  name: 'rename_symbol',
  description:
    'Rename a symbol in all files through the language server. Prefer it to editing each use.',
  schema: z.object({
    symbol: z.string(),
    new_name: z.string().min(1),
    path: z.string().optional(),
    line: z.int().min(1).optional(),
  }),
  affects: 'change',
  icon: 'replace-all',
  title: ({ symbol, new_name }) => `Rename ${symbol} to ${new_name}`,
  isOffered: ({ compact, hasLanguageService }) => hasLanguageService && !compact,
  async run({ new_name, ...query }, context) {
    const { files, language } = context;
    const mentions = await mentionsOf(query.symbol, context);
    const edits =
      (await language?.rename(await placeOf(query, context), new_name)) ??
      new Map<string, TextEdit[]>();
    const drafted = [...edits.keys(), ...mentions.map(({ path }) => path)].find((path) =>
      files.changeset.get(path),
    );
    if (drafted) {
      throw new Problem(
        `The language server cannot see your draft of ${drafted}. Edit each place instead.`,
      );
    }
    if (edits.size === 0) {
      throw new Problem('No language server can rename this symbol. Edit each place instead.');
    }

    const outputs: ToolOutput[] = [];
    for (const [path, fileEdits] of edits) {
      const file = await files.openExisting(path, 'change');
      outputs.push(files.propose(file, applyEdits(file.text, fileEdits)));
    }
    const untouched = [...new Set(mentions.map(({ path }) => path))].filter(
      (path) => !edits.has(path),
    );
    return {
      text:
        untouched.length > 0
          ? `The old name also occurs in ${untouched.slice(0, 10).join(', ')}, which this leaves alone.`
          : '',
      changes: outputs.flatMap(({ changes = [] }) => changes),
      seen: Object.assign({}, ...outputs.map(({ seen }) => seen)),
    };
  },
});
