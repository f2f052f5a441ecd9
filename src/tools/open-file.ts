import type { TextFormat } from '../text/encoding';
import type { Notebook } from '../text/notebook';
import type { FileState } from '../workspace/workspace';

export interface OpenFile {
  path: string;
  state: FileState;
  /** The text is empty if the file is absent. */
  text: string;
  format: TextFormat;
  /** This is set if `text` holds the cells of a notebook. */
  notebook?: Notebook;
}
