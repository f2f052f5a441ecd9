import type { Tool } from '../tools/tool';
import { messageOf } from '../util/errors';
import { traced } from '../util/trace';
import type { ServerEntry } from './config';
import type { Connection } from './connection';

export type ServerState = 'unapproved' | 'refused' | 'starting' | 'running' | 'failed';

const MAX_STDERR_CHARS = 4000;

/** One configured server, through its life. Whatever goes wrong becomes its state. */
export class McpServer {
  state: ServerState = 'unapproved';
  problem = '';
  stderr = '';
  tools: Tool[] = [];
  /** Settles when the server is up, or has failed. */
  started: Promise<void> | undefined;
  private connection: Connection | undefined;
  private isClosed = false;

  constructor(
    readonly entry: ServerEntry,
    private readonly onChange: () => void,
  ) {}

  start(): void {
    this.state = 'starting';
    this.started = this.connect().catch((error) => this.fail(messageOf(error)));
    this.onChange();
  }

  async close(): Promise<void> {
    this.isClosed = true;
    this.tools = [];
    await this.connection?.close().catch(traced('Closing an MCP server'));
  }

  private async connect(): Promise<void> {
    const { name, config, cwd } = this.entry;
    if (config instanceof Error) throw config;
    const { Connection } = await import('./connection');
    if (this.isClosed) return;
    this.connection = new Connection(name, config, cwd, {
      onTools: (tools) => {
        this.tools = tools;
        this.state = 'running';
        this.onChange();
      },
      onStderr: (text) => {
        this.stderr = (this.stderr + text).slice(-MAX_STDERR_CHARS);
        this.onChange();
      },
      onClose: () => this.fail('It stopped unexpectedly.'),
    });
    await this.connection.open();
  }

  private async fail(problem: string): Promise<void> {
    await this.close();
    this.state = 'failed';
    this.problem = problem;
    this.onChange();
  }
}
