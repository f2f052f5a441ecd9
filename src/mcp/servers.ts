import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Chat } from '../chat/chat';
import { workspaceFolder } from '../chat/store';
import type { Gate } from '../policy/gate';
import { untilAborted, within } from '../util/async';
import { messageOf, Problem } from '../util/errors';
import { newId } from '../util/hash';
import { Listeners } from '../util/listeners';
import { uniqueBy } from '../util/lists';
import { traced } from '../util/trace';
import { pathOf } from '../workspace/paths';
import { readOptionalText } from '../workspace/read-text';
import type { Workspace } from '../workspace/workspace';
import { CONFIG_FILES, describeServer, keyOf, parseConfigFile, type ServerEntry } from './config';
import type { ServerTool } from './offers';
import type { Credentials, McpServer } from './server';

export interface ServerSources extends Credentials {
  workspace: Workspace;
  home: string;
  /** The user's own servers. */
  own(): ServerEntry[];
  /** How long a turn waits for servers to start. A slower one joins when it is up. */
  startWaitMs: number;
  /** Says in one sentence what the user does to sign in. */
  howToSignIn(server: string): string;
}

interface TurnAccess {
  chat: Chat;
  gate: Gate;
  signal: AbortSignal;
}

/** The MCP servers of a workspace. They outlive chats, and no fault of theirs ends a turn. */
export class McpServers {
  readonly changed = new Listeners();
  private readonly servers = new Map<string, McpServer>();
  private readonly reported = new WeakMap<McpServer, string>();
  private readonly questions = new WeakMap<McpServer, AbortController>();
  private readonly waitedFor = new WeakSet<Promise<void>>();

  constructor(private readonly sources: ServerSources) {}

  get all(): McpServer[] {
    return [...this.servers.values()];
  }

  get tools(): ServerTool[] {
    const tools = this.all.flatMap((server) => server.tools);
    return uniqueBy(tools, ({ name }) => name);
  }

  /**
   * Starts the servers that are not running before a turn, and asks about those that are new to the
   * user.
   */
  async prepare(access: TurnAccess): Promise<void> {
    this.reportFailures(access.chat);
    const fresh: McpServer[] = [];
    for (const server of await this.configured()) {
      if (server.state === 'unapproved') {
        await this.decide(server, access);
        this.changed.notify();
      }
      // The user may have signed in elsewhere.
      const deservesAnotherTry =
        server.state === 'signed-out' || (server.state === 'failed' && server.hasRun);
      if (deservesAnotherTry) void server.start();
      if (server.state === 'starting') fresh.push(server);
    }
    await untilAborted(this.waitFor(fresh), access.signal);
    this.reportFailures(access.chat);
  }

  /**
   * Starts the servers that need no question, for use outside a turn, as for prompts and resources.
   */
  async wake(): Promise<McpServer[]> {
    const approved = (await this.configured()).filter((server) => this.isApproved(server));
    for (const server of approved) if (server.state === 'unapproved') void server.start();
    await this.waitFor(approved);
    return this.all;
  }

  /** Brings the list of servers in line with the configuration, and starts none of them. */
  async configured(): Promise<McpServer[]> {
    const entries = new Map((await this.entries()).map((entry) => [keyOf(entry), entry]));
    for (const [key, entry] of entries) {
      const { McpServer } = await import('./server');
      if (this.servers.has(key)) continue;
      this.servers.set(key, new McpServer(entry, this.sources, () => this.changed.notify()));
    }
    for (const key of this.servers.keys()) {
      if (!entries.has(key)) await this.forget(key);
    }
    return this.all;
  }

  named(name: string): McpServer {
    const server = this.all.find(({ entry }) => entry.name === name);
    if (server) return server;
    const names = this.all.map(({ entry }) => entry.name).join(', ') || 'none';
    throw new Problem(`There is no MCP server "${name}". These are configured: ${names}.`);
  }

  isApproved({ entry }: McpServer): boolean {
    return !entry.fromRepository || entry.config instanceof Error || existsSync(this.markOf(entry));
  }

  /** Restarts a server as it is now configured. If it is not approved, the user is asked with the next message. */
  async restart(name: string): Promise<void> {
    const all = await this.configured();
    const server = all.find(({ entry }) => entry.name === name);
    // Starting an entry that cannot be read shows what is wrong with it.
    for (const other of all)
      if (other !== server && !other.started && other.entry.config instanceof Error)
        await other.start();
    if (!server) return;
    this.reported.delete(server);
    if (server.started || this.isApproved(server)) return server.start();
    server.state = 'unapproved';
    this.changed.notify();
  }

  /** Why a server cannot be used now, and what to do about it. */
  whyNot({ state, cause, entry }: McpServer): string {
    if (state === 'signed-out') return `${cause} ${this.sources.howToSignIn(entry.name)}`;
    if (state === 'failed') return cause;
    return state === 'starting'
      ? 'It is still starting, and joins when it is up.'
      : 'It has not been approved yet. Redline asks with your next message in a chat.';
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
      for (const relative of root.dir ? CONFIG_FILES : []) {
        const label = pathOf(workspace.roots, { root, relative });
        const text = await readOptionalText(workspace, label).catch(traced(`Reading ${label}`));
        const origin = { label, folder: root.dir ?? '', fromRepository: true };
        if (text) entries.push(...parseConfigFile(text, origin));
      }
    }
    // The user's own server wins over a repository's of the same name.
    return uniqueBy(entries, ({ name }) => name);
  }

  /** A slow server is waited for once, and joins when it is up. */
  private async waitFor(servers: McpServer[]): Promise<void> {
    const starts = servers.flatMap(({ started }) => started ?? []);
    const fresh = starts.filter((started) => !this.waitedFor.has(started));
    if (fresh.length > 0) await within(this.sources.startWaitMs, Promise.all(fresh));
    for (const started of fresh) this.waitedFor.add(started);
  }

  private markOf(entry: ServerEntry): string {
    const { home, workspace } = this.sources;
    return join(workspaceFolder(home, workspace.roots), 'approved-servers', keyOf(entry));
  }

  /** Several chats may ask at once. The first answer holds, and withdraws the other questions. */
  private async decide(server: McpServer, access: TurnAccess): Promise<void> {
    const answered = this.questions.get(server) ?? new AbortController();
    this.questions.set(server, answered);
    const isApproved = this.isApproved(server) || (await this.ask(server, access, answered));
    if (isApproved === undefined) return;
    this.questions.delete(server);
    if (isApproved) void server.start();
    else server.state = 'refused';
    answered.abort();
  }

  /** Returns whether the server is approved, or undefined if another chat has answered. */
  private async ask(
    { entry }: McpServer,
    { chat, gate, signal }: TurnAccess,
    answered: AbortController,
  ): Promise<boolean | undefined> {
    if (entry.config instanceof Error) return true;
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
      const waiting = AbortSignal.any([signal, answered.signal]);
      if (await gate.admitServer(id, describeServer(entry.config), waiting)) {
        // The mark is written synchronously, so that another chat cannot get its answer in between.
        mkdirSync(dirname(this.markOf(entry)), { recursive: true, mode: 0o700 });
        writeFileSync(this.markOf(entry), '');
      }
      chat.emit({ type: 'result', id, status: 'ok', text: 'Approved.' });
      return true;
    } catch (error) {
      signal.throwIfAborted();
      if (answered.signal.aborted) {
        chat.emit({
          type: 'result',
          id,
          status: 'stopped',
          text: 'It was answered in another chat.',
        });
        return undefined;
      }
      chat.emit({ type: 'result', id, status: 'refused', text: messageOf(error) });
      return false;
    }
  }

  private reportFailures(chat: Chat): void {
    for (const server of this.all) {
      if (server.state === 'running') this.reported.delete(server);
      const isLate =
        server.state === 'starting' && server.started && this.waitedFor.has(server.started);
      if (!isLate && server.state !== 'failed' && server.state !== 'signed-out') continue;
      const text = `The MCP server ${server.entry.name} is not available: ${this.whyNot(server)}`;
      if (this.reported.get(server) !== text) chat.tellUser(text);
      this.reported.set(server, text);
    }
  }
}
