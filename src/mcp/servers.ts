import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Chat } from '../chat/chat';
import { workspaceFolder } from '../chat/store';
import type { Gate } from '../policy/gate';
import type { Tool } from '../tools/tool';
import { untilAborted, within } from '../util/async';
import { messageOf } from '../util/errors';
import { newId, sha256 } from '../util/hash';
import { Listeners } from '../util/listeners';
import { uniqueBy } from '../util/lists';
import { writeWhole } from '../util/stored';
import { traced } from '../util/trace';
import { pathOf } from '../workspace/paths';
import { readOptionalText } from '../workspace/read-text';
import type { Workspace } from '../workspace/workspace';
import { describeServer, parseConfigFile, type ServerEntry } from './config';
import { McpServer } from './server';

export interface ServerSources {
  workspace: Workspace;
  home: string;
  /** The user's own servers. */
  own(): ServerEntry[];
  /** How long a turn waits for servers to start. A slower one joins when it is up. */
  startWaitMs: number;
}

interface Occasion {
  chat: Chat;
  gate: Gate;
  signal: AbortSignal;
}

function keyOf({ name, config, cwd }: ServerEntry): string {
  return sha256(JSON.stringify([name, cwd, config instanceof Error ? config.message : config]));
}

/** The MCP servers of a workspace. They outlive chats, and no fault of theirs ends a turn. */
export class McpServers {
  readonly changed = new Listeners();
  private readonly servers = new Map<string, McpServer>();
  private readonly reported = new WeakSet<McpServer>();

  constructor(private readonly sources: ServerSources) {}

  get all(): McpServer[] {
    return [...this.servers.values()];
  }

  get tools(): Tool[] {
    const tools = this.all.flatMap((server) => server.tools);
    return uniqueBy(tools, ({ name }) => name);
  }

  /** Follows the configuration as it is now, asking about servers that are new to the user. */
  async prepare(occasion: Occasion): Promise<void> {
    const entries = new Map((await this.entries()).map((entry) => [keyOf(entry), entry]));
    for (const key of this.servers.keys()) {
      if (!entries.has(key)) await this.forget(key);
    }
    const fresh: McpServer[] = [];
    for (const [key, entry] of entries) {
      const server = this.servers.get(key) ?? new McpServer(entry, () => this.changed.notify());
      this.servers.set(key, server);
      if (server.state !== 'unapproved') continue;
      const isApproved = await this.isApproved(entry, occasion);
      if (isApproved) server.start();
      else server.state = 'refused';
      fresh.push(server);
    }
    if (fresh.length > 0) {
      const allStarted = Promise.all(fresh.map(({ started }) => started));
      await untilAborted(within(this.sources.startWaitMs, allStarted), occasion.signal);
      this.changed.notify();
    }
    this.reportFailures(occasion.chat);
  }

  /** One that was refused is asked about again with the next message. */
  async restart(name: string): Promise<void> {
    for (const [key, old] of this.servers) {
      if (old.entry.name !== name) continue;
      const server = new McpServer(old.entry, () => this.changed.notify());
      this.servers.set(key, server);
      await old.close();
      if (old.started && server.state === 'unapproved') server.start();
      this.changed.notify();
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.servers.keys()].map((key) => this.forget(key)));
  }

  private async forget(key: string): Promise<void> {
    const server = this.servers.get(key);
    this.servers.delete(key);
    this.changed.notify();
    await server?.close();
  }

  private async entries(): Promise<ServerEntry[]> {
    const { workspace, own } = this.sources;
    const entries = own();
    for (const root of workspace.roots) {
      const label = pathOf(workspace.roots, { root, relative: '.mcp.json' });
      const text =
        root.dir && (await readOptionalText(workspace, label).catch(traced(`Reading ${label}`)));
      if (root.dir && text) {
        entries.push(...parseConfigFile(text, { label, cwd: root.dir, fromRepository: true }));
      }
    }
    // The user's own server wins over a repository's of the same name.
    return uniqueBy(entries, ({ name }) => name);
  }

  private async isApproved(entry: ServerEntry, { chat, gate, signal }: Occasion): Promise<boolean> {
    const { home, workspace } = this.sources;
    const mark = join(workspaceFolder(home, workspace.roots), 'approved-servers', keyOf(entry));
    if (!entry.fromRepository || entry.config instanceof Error || existsSync(mark)) return true;
    const id = newId();
    chat.emit({
      type: 'call',
      id,
      tool: 'mcp',
      title: `MCP server ${entry.name}`,
      icon: 'plug',
      affects: 'external',
    });
    try {
      if (await gate.admitServer(id, describeServer(entry.config), signal)) {
        await writeWhole(mark, '');
      }
      chat.emit({ type: 'result', id, status: 'ok', text: 'Approved.' });
      return true;
    } catch (error) {
      signal.throwIfAborted();
      chat.emit({ type: 'result', id, status: 'refused', text: messageOf(error) });
      return false;
    }
  }

  private reportFailures(chat: Chat): void {
    for (const server of this.all) {
      if (server.state !== 'failed' || this.reported.has(server)) continue;
      this.reported.add(server);
      chat.tellUser(`The MCP server ${server.entry.name} is not available: ${server.cause}`);
    }
  }
}
