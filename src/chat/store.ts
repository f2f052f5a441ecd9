import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rename, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { ifMissing, Problem } from '../util/errors';
import { newId, sha256 } from '../util/hash';
import { removeTree } from '../util/remove-tree';
import { Id } from '../util/stored';
import { oneLine } from '../util/text';
import type { Root } from '../workspace/workspace';
import { Chat, LOG_NAME } from './chat';
import type { ChatEvent } from './events';
import { LogFile, parseLogInSlices } from './log';

export interface ChatInfo {
  id: string;
  title: string;
  updatedAt: number;
  /** What was said, for searching. */
  text: string;
}

const SPOKEN_LINE = /^\{"seq":\d+,"at":\d+,"type":"(user|title|reply)"[^\n]*/gm;

export function keyOfRoot({ dir, name }: Root): string {
  return dir ?? name;
}

/** Where Redline keeps what belongs to one workspace. */
export function workspaceFolder(home: string, roots: Root[]): string {
  const key = sha256(roots.map(keyOfRoot).join('\n')).slice(0, 16);
  return join(home, 'workspaces', key);
}

export function titleOf(events: ChatEvent[]): string {
  const given = events.findLast((event) => event.type === 'title')?.title;
  return oneLine(given ?? events.find((event) => event.type === 'user')?.text ?? 'Empty chat', 80);
}

/** The chats of one workspace, each a folder. There is no index to lose. */
export class ChatStore {
  private readonly folder: string;

  constructor(home: string, roots: Root[]) {
    this.folder = join(workspaceFolder(home, roots), 'chats');
  }

  has(id: string): boolean {
    return Id.safeParse(id).success && existsSync(join(this.folder, id, LOG_NAME));
  }

  /** Unlike `has`, this also counts a chat that has no event yet. */
  holds(id: string): boolean {
    return Id.safeParse(id).success && existsSync(join(this.folder, id));
  }

  async reserve(id: string): Promise<void> {
    await mkdir(join(this.folder, id), { recursive: true, mode: 0o700 });
  }

  async takeFrom(other: ChatStore, id: string): Promise<void> {
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    await rename(join(other.folder, id), join(this.folder, id));
  }

  /** Opens a stored chat, or a new one. Nothing is stored until a chat has an event. */
  open(id: string = newId()): Chat {
    return Chat.open(join(this.folder, id));
  }

  load(id: string): Promise<Chat> {
    return Chat.load(join(this.folder, id));
  }

  /** Lists the chats, newest first. */
  async list(): Promise<ChatInfo[]> {
    const chats: ChatInfo[] = [];
    for (const id of (await readdir(this.folder).catch(ifMissing)) ?? []) {
      const file = join(this.folder, id, LOG_NAME);
      const [log, stats] = await Promise.all([
        readFile(file, 'utf8').catch(ifMissing),
        stat(file).catch(ifMissing),
      ]);
      const { events } = await parseLogInSlices(log?.match(SPOKEN_LINE)?.join('\n') ?? '');
      if (!stats || events.length === 0) continue;
      const text = events.map((event) => ('text' in event ? event.text : '')).join('\n');
      chats.push({ id, title: titleOf(events), updatedAt: stats.mtimeMs, text });
    }
    return chats.sort((a, b) => b.updatedAt - a.updatedAt);
  }

  async remove(id: string): Promise<void> {
    if (!this.has(id)) throw new Problem('That chat no longer exists.');
    const release = new LogFile(join(this.folder, id, LOG_NAME)).lock();
    await removeTree(join(this.folder, id)).finally(release);
  }
}
