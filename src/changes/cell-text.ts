import { isNotebookPath, Notebook } from '../text/notebook';
import type { SharedText } from './text-of';

export interface CellText extends SharedText {
  notebooks: Notebook[];
  /** Whether the cells show every difference between the first version and the last. */
  showsAll: boolean;
}

/**
 * Returns the versions of a notebook as their cells, to be written into the version at `into`.
 * Returns undefined for any other file, or if a version is broken.
 */
export function asCells(
  path: string,
  { texts, format }: SharedText,
  into = 0,
): CellText | undefined {
  const parsed = isNotebookPath(path) ? texts.map(Notebook.parse) : [];
  const notebooks = parsed.filter((notebook) => notebook !== undefined);
  const [first, last] = [notebooks[0], notebooks.at(-1)];
  if (!first || !last || notebooks.length < texts.length) return undefined;
  const { jsonWith } = (texts[into] && notebooks[into]) || last;
  return {
    texts: notebooks.map(({ text }) => text),
    format: { ...format, wrap: jsonWith },
    notebooks,
    showsAll: texts.at(-1) === '' || first.jsonWith(last.text) === texts.at(-1),
  };
}

/** Returns notes on the changes that a reviewer cannot see in the cells. */
export function cellNotes({ notebooks, showsAll }: CellText): string[] {
  const [before = 0, after = 0] = notebooks.map(
    ({ cells }) => cells.filter(({ stored }) => stored.outputs?.length).length,
  );
  if (!showsAll) return ['outputs or metadata change too'];
  return after < before ? ['changed cells lose their outputs'] : [];
}
