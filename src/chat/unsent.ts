import { rename } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import * as z from 'zod';
import { newId } from '../util/hash';
import { readStored, writeWhole } from '../util/stored';
import { traced } from '../util/trace';
import { Attachment } from './attachment';

const Stored = z.object({
  version: z.literal(1),
  fields: z.record(z.string(), z.string()),
  attachments: z.array(Attachment),
});

/** What the user has typed or attached in a chat, and not sent. It is apart from the log, and not redacted. */
export class Unsent {
  /** The text is keyed by its field's name, such as the message box or a hunk's comment. */
  fields: Record<string, string> = {};
  attachments: Attachment[] = [];
  damage: string | undefined;
  private readonly file: string;
  private readonly writes = pLimit(1);
  private isDue = false;

  constructor(chatFolder: string) {
    this.file = join(chatFolder, 'unsent.json');
  }

  async load(): Promise<this> {
    const { fields = {}, attachments = [] } =
      (await readStored(this.file, Stored).catch(() => this.setAside())) ?? {};
    return Object.assign(this, { fields, attachments });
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

  /** Keys that are pressed during a write go into the next one together. */
  private save(): void {
    if (this.isDue) return;
    this.isDue = true;
    this.writes(() => {
      this.isDue = false;
      const { fields, attachments } = this;
      return writeWhole(this.file, JSON.stringify({ version: 1, fields, attachments }));
    }).catch(traced('Keeping unsent text'));
  }
}
