import { decode, sameFormat, type TextFile, type TextFormat, UTF8 } from '../text/encoding';
import { isNotebookPath, Notebook } from '../text/notebook';
import type { FileState } from '../workspace/workspace';

export interface SharedText {
  texts: string[];
  format: TextFormat;
}

/** Returns undefined for anything but a text file. */
export function textOf(state: FileState, encoding: string | undefined): TextFile | undefined {
  return state.kind === 'file' ? decode(state.bytes, encoding) : undefined;
}

/**
 * Returns a file as the agent and the review see it: a notebook as its cells, and an absent file as
 * empty.
 */
export function viewOf(
  path: string,
  state: FileState,
  encoding: string | undefined,
): (TextFile & { notebook?: Notebook }) | undefined {
  const file = state.kind === 'absent' ? { text: '', format: UTF8 } : textOf(state, encoding);
  const notebook = file && isNotebookPath(path) ? Notebook.parse(file.text) : undefined;
  if (!file || !notebook) return file;
  return { text: notebook.text, format: { ...file.format, wrap: notebook.jsonWith }, notebook };
}

/**
 * Decodes several versions of one file in one format, so that their lines can be mixed. An absent
 * version is empty. Returns undefined if any version is binary, a link, or in another encoding.
 */
export function sharedText(
  states: FileState[],
  encoding: string | undefined,
): SharedText | undefined {
  let format: TextFormat | undefined;
  const texts: string[] = [];
  for (const state of states) {
    if (state.kind === 'absent') {
      texts.push('');
      continue;
    }
    const file = textOf(state, format?.encoding ?? encoding);
    if (!file || (format && !sameFormat(format, file.format))) return undefined;
    const spellings: Map<string, Buffer> = new Map([
      ...(file.format.spellings ?? []),
      ...(format?.spellings ?? []),
    ]);
    format = { ...(format ?? file.format), ...(spellings.size > 0 && { spellings }) };
    texts.push(file.text);
  }
  return { texts, format: format ?? UTF8 };
}
