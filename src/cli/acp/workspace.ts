import { join } from 'node:path';
import { hasUnsavedChanges } from '../../changes/conflict';
import { textOf } from '../../changes/text-of';
import { encode } from '../../text/encoding';
import { withEndingsOf } from '../../text/endings';
import { toLf } from '../../text/lines';
import { sha256 } from '../../util/hash';
import { traced } from '../../util/trace';
import { DiskWorkspace } from '../../workspace/disk-workspace';
import { type Change, type FileState, modeOf } from '../../workspace/workspace';
import type { Peer } from './peer';

/**
 * A folder with another editor's buffers in front of it. A buffer is known to be unsaved only once
 * it has been read.
 */
export class PeerWorkspace extends DiskWorkspace {
  private readonly dirty = new Set<string>();
  private readonly written = new Set<string>();
  /**
   * This records what each file has held on disk in this turn. A buffer with such a text is only
   * waiting to be reloaded.
   */
  private readonly saved = new Set<string>();

  constructor(
    /** This is the folder as the editor spells it, which may be through a link. */
    private readonly given: string,
    encoding: string | undefined,
    private readonly peer: Peer,
  ) {
    super(given, encoding);
  }

  fileOf(path: string): string {
    return join(this.given, path);
  }

  override async read(path: string): Promise<FileState> {
    const state = await super.read(path);
    const file = this.peer.can.fs?.readTextFile ? textOf(state, this.encoding()) : undefined;
    const buffer = file && (await this.bufferOf(path, file.text));
    if (!file || buffer === undefined) {
      this.dirty.delete(path);
      return state;
    }
    this.dirty.add(path);
    const bytes = encode(withEndingsOf(file.text, buffer), file.format);
    return { kind: 'file', bytes, mode: modeOf(state) };
  }

  /** A saved file is written directly: an editor would run its formatters, and change other bytes. */
  override async write(change: Change): Promise<void> {
    const { path, next } = change;
    this.written.add(path);
    if (!this.dirty.has(path)) return super.write(change);
    const file = this.peer.can.fs?.writeTextFile ? textOf(next, this.encoding()) : undefined;
    if (!file) throw hasUnsavedChanges(path);
    await this.peer.writeBuffer(this.fileOf(path), file.text);
    await this.read(path);
  }

  override unsaved(): string[] {
    return [...this.dirty];
  }

  /** Call this before a turn, since the user may have typed, saved or undone an edit meanwhile. */
  async refresh(): Promise<void> {
    this.saved.clear();
    for (const path of new Set([...this.dirty, ...this.written]))
      await this.read(path).catch(traced(`Reading ${path}`));
  }

  /** Returns the buffer's text, or undefined unless it has unsaved changes. */
  private async bufferOf(path: string, onDisk: string): Promise<string | undefined> {
    const markOf = (text: string): string => sha256(`${path}\0${toLf(text)}`);
    this.saved.add(markOf(onDisk));
    const given = await this.peer
      .readBuffer(this.fileOf(path))
      .catch(traced(`Asking the editor for ${path}`));
    const text = given?.replace(/^\ufeff/, '');
    // An editor that takes every file for UTF-8 garbles the others.
    const isGarbled = /[\0\ufffd]/.test(text ?? '') && !onDisk.includes('\ufffd');
    return text === undefined || isGarbled || this.saved.has(markOf(text)) ? undefined : text;
  }
}
