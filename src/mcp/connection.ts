import type { Client, RequestOptions, Transport } from '@modelcontextprotocol/client';
import { version } from '../../package.json';
import { hasCode, Problem } from '../util/errors';
import { load } from '../util/lazy/load';
import { traced } from '../util/trace';
import { SignedOut } from './account';
import type { TransportChoice } from './transports';

// Claude Code counts `timeout` in milliseconds, and nobody waits this many seconds.
const MIN_MILLISECONDS = 1000;
const MAX_TIMEOUT_MS = 86_400_000;

export interface ConnectionEvents {
  onListChanged(): void;
  onClose(): void;
}

/** With a lost session the server has refused the request unread, so it is safe to send again. */
function isLostSession(error: unknown): boolean {
  if (!(error instanceof load('mcp').SdkHttpError)) return false;
  return error.status === 404 || (error.status === 400 && /session|initiali/i.test(error.message));
}

/** A session with one server, which is started again if the server has lost it. */
export class McpConnection {
  private client: Promise<Client> | undefined;
  private transport: Transport | undefined;
  private isClosed = false;
  private readonly timeout: number;

  constructor(
    private ways: TransportChoice[],
    timeout: number,
    private readonly events: ConnectionEvents,
  ) {
    this.timeout = Math.min(timeout < MIN_MILLISECONDS ? timeout * 1000 : timeout, MAX_TIMEOUT_MS);
  }

  async request<T>(
    send: (client: Client, options: RequestOptions) => Promise<T>,
    signal?: AbortSignal,
  ): Promise<T> {
    // Without a listener the server is not asked for progress.
    const options = {
      signal,
      timeout: this.timeout,
      resetTimeoutOnProgress: true,
      onprogress() {},
    };
    const session = this.session();
    const client = await session;
    try {
      return await send(client, options);
    } catch (error) {
      if (!isLostSession(error)) throw error;
      if (this.client === session) this.client = undefined;
      return send(await this.session(), options);
    }
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.endTransport();
  }

  private session(): Promise<Client> {
    this.client ??= this.open().catch((error) => {
      this.client = undefined;
      throw error;
    });
    return this.client;
  }

  private async endTransport(): Promise<void> {
    const { transport } = this;
    this.transport = undefined;
    await transport?.close().catch(traced('Closing an MCP server'));
  }

  private async open(): Promise<Client> {
    const errors: unknown[] = [];
    for (const way of this.ways) {
      try {
        const client = await this.openBy(way);
        this.ways = [way];
        return client;
      } catch (error) {
        if (error instanceof SignedOut) throw error;
        errors.push(error);
        // A process that has died, or says nothing, would do so again.
        if (hasCode(error, 'CONNECTION_CLOSED', 'REQUEST_TIMEOUT')) break;
      }
    }
    throw errors[0];
  }

  private async openBy(way: TransportChoice): Promise<Client> {
    await this.endTransport();
    if (this.isClosed) throw new Problem('The server has been stopped.');
    const { Client, SseError } = load('mcp');
    const told = { autoRefresh: false, debounceMs: 0, onChanged: this.events.onListChanged };
    const client = new Client(
      { name: 'redline', version },
      {
        listChanged: { tools: told, prompts: told, resources: told },
        ...(way.negotiates && { versionNegotiation: { mode: 'auto' } }),
      },
    );
    const transport = way.transport();
    this.transport = transport;
    await client.connect(transport, { timeout: this.timeout });
    client.onclose = () => {
      if (this.transport === transport) this.events.onClose();
    };
    // The older transport has one session for each stream.
    client.onerror = (error) => {
      if (!(error instanceof SseError) || this.transport !== transport) return;
      this.client = undefined;
      void this.endTransport();
    };
    return client;
  }
}
