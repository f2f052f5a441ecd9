import { basename, posix } from 'node:path';
import { asCells, type CellText } from '../changes/cell-text';
import type { Changeset } from '../changes/changeset';
import { refuseDamage, refuseNotices } from '../changes/damage';
import { sharedText, viewOf } from '../changes/text-of';
import type { Boundary, Intent } from '../policy/boundary';
import { Finder } from '../search/finder';
import { encode, HOW_TO_NAME, refuseGuessedText } from '../text/encoding';
import { inStyleOf } from '../text/endings';
import { isNotebookPath } from '../text/notebook';
import { Problem } from '../util/errors';
import { registerPrivateKeys } from '../util/secrets/private-keys';
import { traced } from '../util/trace';
import { isSameName } from '../workspace/disk';
import { assertSize, doesNotExist, modeOf } from '../workspace/workspace';
import type { Knowledge } from './knowledge';
import { notebookEdit } from './notebook';
import type { OpenFile } from './open-file';
import type { ToolOutput } from './output';

const SUGGESTION_MS = 500;

/** The files as tools see them: inside the boundary, and through the changeset. */
export class Files {
  readonly finder: Finder;
  /** Tools have reached these paths, whose rules have not been looked for yet. */
  readonly touched: string[] = [];

  constructor(
    readonly changeset: Changeset,
    readonly boundary: Boundary,
    readonly knowledge: Knowledge,
  ) {
    this.finder = new Finder(changeset, boundary.isHidden);
  }

  resolve(input: string, intent: Intent): string {
    const path = this.boundary.resolve(input, intent);
    this.changeset.assertFoldersAbove(path);
    this.touched.push(path);
    return path;
  }

  /** Resolves a path that may be a folder. */
  resolveScope(input: string): string {
    const path = this.resolve(input, 'read');
    if (path) this.touched.push(`${path}/`);
    return path;
  }

  /** Opens a text file, or the place for a new one. */
  async open(input: string, intent: Intent): Promise<OpenFile> {
    const path = this.resolve(input, intent);
    const state = await this.changeset.read(path);
    if (state.kind === 'link') {
      throw new Problem(`${path} is a link to ${state.target}. Use that path.`);
    }
    const file = viewOf(path, state, this.changeset.workspace.encoding(path));
    if (!file) {
      throw new Problem(
        `${path} is a binary file, or UTF-16 without a byte order mark, so it cannot be read or edited as text. ${HOW_TO_NAME}`,
      );
    }
    // Tools show pages and hunks, in which a private key may appear without its header.
    registerPrivateKeys(file.text);
    return { path, state, ...file, format: this.pendingCells(path)?.format ?? file.format };
  }

  /** Edits go into the notebook as it was, so that a cell which is put back keeps its outputs. */
  private pendingCells(path: string): CellText | undefined {
    const change = isNotebookPath(path) ? this.changeset.get(path) : undefined;
    const isEdit = change?.base.kind === 'file' && change.next.kind === 'file';
    const shared =
      isEdit && sharedText([change.base, change.next], this.changeset.workspace.encoding(path));
    const cells = shared ? asCells(path, shared) : undefined;
    return cells?.showsAll ? cells : undefined;
  }

  async openExisting(input: string, intent: Intent): Promise<OpenFile> {
    const file = await this.open(input, intent);
    if (file.state.kind === 'absent') throw await this.missing(input);
    return file;
  }

  /** Opens any kind of file, or a link itself. */
  async openToRemove(input: string): Promise<Pick<OpenFile, 'path' | 'state'>> {
    const path = this.resolve(input, 'remove');
    const state = await this.changeset.read(path);
    if (state.kind === 'absent') throw await this.missing(input);
    return { path, state };
  }

  /** Names files that share a word with the path, since models misremember folders and endings. */
  async missing(input: string): Promise<Problem> {
    const words = input.replace(/\.\w+$/, '').match(/[\p{L}\p{N}]{3,}/gu) ?? [];
    for (const word of words.slice(-2).reverse()) {
      const signal = AbortSignal.timeout(SUGGESTION_MS);
      const scope = { path: '', glob: `*${word}*`, limit: 3, signal };
      const similar = await this.finder.list(scope).catch(traced('Looking for similar names', []));
      if (similar.length > 0) return doesNotExist(input, `Did you mean ${similar.join(' or ')}?`);
    }
    return doesNotExist(input);
  }

  /**
   * Returns the new path if only the case or Unicode form of the name changes, and the disk ignores
   * that.
   */
  respelt(input: string, from: string): string | undefined {
    const [name, newName] = [posix.basename(from), basename(input)];
    const isSameFile =
      name !== newName && isSameName(name, newName) && this.resolve(input, 'remove') === from;
    return isSameFile ? from.slice(0, -name.length) + newName : undefined;
  }

  /** Returns the new path of a moved file, and throws if a file is there already. */
  async vacancy(input: string, from: string): Promise<string> {
    const path = this.resolve(input, 'remove');
    const respelt = this.respelt(input, from);
    if (respelt) return respelt;
    if ((await this.changeset.read(path)).kind === 'absent') return path;
    throw new Problem(`${input} exists already. Choose another name, or delete it first.`);
  }

  /** Proposes all of a file's content, in the file's own style if it exists. */
  proposeWhole(file: OpenFile, content: string): ToolOutput {
    refuseNotices(file.text, content);
    this.knowledge.requireWhole(file, content);
    // The file's own byte order mark is written back, so one from the model would double it.
    const text = file.format.bom.length > 0 ? content.replace(/^\ufeff/, '') : content;
    const output = this.propose(file, inStyleOf(file.text, text));
    const replacesAll = file.text !== '';
    return { ...output, changes: output.changes?.map((change) => ({ ...change, replacesAll })) };
  }

  /** Proposes new text for a file, in the file's own encoding. */
  propose(file: OpenFile, given: string): ToolOutput {
    const { path, state: base } = file;
    const { text, format } = isNotebookPath(path)
      ? notebookEdit(file, given)
      : { ...file, text: given };
    if (base.kind !== 'absent' && text === file.text) {
      throw new Problem(
        `${path} already has this content (its line endings are always kept). Do not write it again.`,
      );
    }
    refuseDamage(path, file.text, text);
    refuseGuessedText(file, text);
    const next = { kind: 'file' as const, bytes: encode(text, format), mode: modeOf(base) };
    assertSize(path, next.bytes.length);
    const seen = this.knowledge.after(file, { path, state: next, text });
    return { text: '', changes: [{ path, base, next }], seen };
  }
}
