import type { Changeset } from '../changes/changeset';
import { checkNewText } from '../changes/checks';
import { textOf } from '../changes/text-of';
import type { Chat } from '../chat/chat';
import type { Boundary, Intent } from '../policy/boundary';
import { Finder } from '../search/finder';
import { encode, type TextFormat, UTF8 } from '../text/encoding';
import { Problem } from '../util/errors';
import { checkSize, contentHash, type FileState, modeOf } from '../workspace/workspace';
import type { ToolOutput } from './tool';

export interface OpenFile {
  path: string;
  state: FileState;
  /** Empty if the file is absent. */
  text: string;
  format: TextFormat;
}

/** The files as tools see them: inside the boundary, and through the changeset. */
export class Files {
  readonly finder: Finder;
  /** The paths that tools have named since their folders' rules were last looked for. */
  readonly touched = new Set<string>();

  constructor(
    readonly changeset: Changeset,
    readonly boundary: Boundary,
    private readonly chat: Chat,
  ) {
    this.finder = new Finder(changeset, boundary.isHidden);
  }

  async resolve(input: string, intent: Intent): Promise<string> {
    const path = await this.boundary.resolve(input, intent);
    this.changeset.assertFoldersAbove(path);
    this.touched.add(path);
    return path;
  }

  /** A text file, or the place for a new one. */
  async open(input: string, intent: Intent): Promise<OpenFile> {
    const path = await this.resolve(input, intent);
    const state = await this.changeset.read(path);
    if (state.kind === 'absent') return { path, state, text: '', format: UTF8 };
    if (state.kind === 'link')
      throw new Problem(`${path} is a link to ${state.target}. Use that path.`);
    const file = textOf(state, this.changeset.workspace.encoding(path));
    if (!file)
      throw new Problem(`${path} is a binary file, which cannot be read or edited as text.`);
    return { path, state, ...file };
  }

  async openExisting(input: string, intent: Intent): Promise<OpenFile> {
    const file = await this.open(input, intent);
    if (file.state.kind === 'absent') throw doesNotExist(input);
    return file;
  }

  /** Any kind of file, or a link itself. */
  async openToRemove(input: string): Promise<Pick<OpenFile, 'path' | 'state'>> {
    const path = await this.resolve(input, 'remove');
    const state = await this.changeset.read(path);
    if (state.kind === 'absent') throw doesNotExist(input);
    return { path, state };
  }

  requireRead({ path, state }: OpenFile): void {
    if (state.kind === 'absent' || this.chat.ledger.hasSeen(path)) return;
    throw new Problem(`${path} exists, and you have not read it. Call read_file first.`);
  }

  /** Whether the model knows the file's present content, and not just an older one. */
  isKnown({ path, state }: OpenFile): boolean {
    return state.kind === 'absent' || this.chat.ledger.hasSeen(path, contentHash(state));
  }

  /** Proposes new text for a file, in the file's own encoding. */
  propose(file: OpenFile, text: string): ToolOutput {
    const { path, state: base } = file;
    if (base.kind !== 'absent' && text === file.text) {
      throw new Problem(`That would leave ${path} as it is. Line endings are always kept.`);
    }
    checkNewText(path, file.text, text);
    const next = { kind: 'file' as const, bytes: encode(text, file.format), mode: modeOf(base) };
    checkSize(path, next.bytes.length);
    const seen = this.isKnown(file) ? { [path]: contentHash(next) } : undefined;
    return { text: '', changes: [{ path, base, next }], seen };
  }
}

export function doesNotExist(path: string): Problem {
  return new Problem(`${path} does not exist. Use list_files to find the right path.`);
}
