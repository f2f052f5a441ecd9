import { mkdir, rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import * as z from 'zod';
import { newId } from '../util/hash';
import { waitForLock } from '../util/lock';
import { readStored, writeWhole } from '../util/stored';
import { trace, traced } from '../util/trace';
import { Attachment } from './attachment';

const Stored = z.object({
  version: z.literal(1),
  fields: z.record(z.string(), z.string()),
  attachments: z.array(Attachment),
});

const LOCK_WAIT_MS = 5000;
const MESSAGE = 'message';
/** Starts the name of a field whose text belongs in the message box, unless it is sent first. */
const ASIDE = 'aside ';

/** A message between the box and the log. */
export interface Outgoing {
  chips: Attachment[];
  /** Call this once the log has the message, or the box has it again. */
  release(): void;
}

/** What the user has typed or attached in a chat, and not sent. It is apart from the log, and not redacted. */
export class Unsent {
  /** The text is keyed by its field's name, such as the message box or a hunk's comment. */
  fields: Record<string, string> = {};
  attachments: Attachment[] = [];
  damage: string | undefined;
  private readonly file: string;
  private readonly writes = pLimit(1);
  private isDue = false;
  /** This is how the file stood when this window last read or wrote it. */
  private saved: Pick<Unsent, 'fields' | 'attachments'> = { fields: {}, attachments: [] };
  private outgoingChips: Attachment[] = [];

  constructor(chatFolder: string) {
    this.file = join(chatFolder, 'unsent.json');
  }

  async load(): Promise<this> {
    const { fields = {}, attachments = [] } = (await this.read()) ?? {};
    this.saved = { fields, attachments };
    Object.assign(this, this.saved);
    const aside = Object.keys(fields).filter((name) => name.startsWith(ASIDE));
    const texts = new Set([...aside, MESSAGE].flatMap((name) => fields[name] ?? []));
    for (const name of aside) this.type(name, '');
    this.type(MESSAGE, [...texts].join('\n\n'));
    return this;
  }

  type(field: string, text: string): void {
    if ((this.fields[field] ?? '') === text) return;
    const { [field]: _old, ...others } = this.fields;
    this.fields = text ? { ...others, [field]: text } : others;
    this.save();
  }

  attach(attachments: Attachment[]): void {
    if (attachments.length + this.attachments.length === 0) return;
    this.attachments = attachments;
    this.save();
  }

  /** Takes the chips for a message, and keeps both on disk. After a crash, they are in the box again. */
  takeOut(text: string): Outgoing {
    const [field, chips] = [ASIDE + newId(), this.attachments];
    this.outgoingChips.push(...chips);
    this.attachments = [];
    this.type(field, text);
    const release = (): void => {
      this.outgoingChips = this.outgoingChips.filter((chip) => !chips.includes(chip));
      this.type(field, '');
    };
    return { chips, release };
  }

  /** Resolves once everything is on the disk. */
  flush(): Promise<void> {
    return this.writes(async () => {});
  }

  /**
   * Moves a damaged file aside, or the next keystroke would overwrite what could still be read by
   * hand.
   */
  private async setAside(): Promise<undefined> {
    const kept = `${this.file}.${newId()}.damaged`;
    await rename(this.file, kept).catch(traced('Keeping unsent text'));
    this.damage = `The text that you had not sent is damaged. What is left of it is in ${kept}`;
    return undefined;
  }

  private read(): Promise<z.infer<typeof Stored> | undefined> {
    return readStored(this.file, Stored).catch(() => this.setAside());
  }

  /** Keys that are pressed during a write go into the next one together. */
  private save(): void {
    if (this.isDue) return;
    this.isDue = true;
    this.writes(async () => {
      await mkdir(dirname(this.file), { recursive: true, mode: 0o700 });
      // Another window must not write between this read and this write.
      const release = await waitForLock(`${this.file}.lock`, LOCK_WAIT_MS);
      await this.mergeIntoFile().finally(release);
    }).catch((error) => {
      this.isDue = false;
      trace('Keeping unsent text', error);
    });
  }

  private async mergeIntoFile(): Promise<void> {
    const stored = await this.read();
    this.isDue = false;
    const attachments = [...this.outgoingChips, ...this.attachments];
    const now = { fields: this.fields, attachments };
    const hasNewChips = !isDeepStrictEqual(attachments, this.saved.attachments);
    const merged = {
      version: 1,
      fields: this.over(stored?.fields ?? this.saved.fields),
      attachments: hasNewChips ? attachments : (stored?.attachments ?? attachments),
    };
    await writeWhole(this.file, JSON.stringify(merged));
    this.saved = now;
  }

  /** Lays this window's typing over the file's fields, since another window may show the same chat. */
  private over(stored: Record<string, string>): Record<string, string> {
    const [merged, before] = [new Map(Object.entries(stored)), this.saved.fields];
    for (const name of Object.keys({ ...before, ...this.fields })) {
      const [text, theirs] = [this.fields[name], stored[name]];
      if (text === before[name]) continue;
      if (name === MESSAGE && merged.get(ASIDE) === before[name]) merged.delete(ASIDE);
      if (name === MESSAGE && theirs && theirs !== before[name]) merged.set(ASIDE, theirs);
      if (text) merged.set(name, text);
      else merged.delete(name);
    }
    return Object.fromEntries(merged);
  }
}
