import type { Tool } from '../tools/tool';
import { messageOf } from '../util/errors';
import { oneLine } from '../util/text';
import { traced } from '../util/trace';
import type { ServerEntry } from './config';
import type { Connection } from './connection';

export type ServerState = 'unapproved' | 'refused' | 'starting' | 'running' | 'failed';

const MAX_STDERR_CHARS = 4000;
// Node puts the cause above its stack trace, and Python below.
const NAMES_A_CAUSE =
  /^(?:[\w.]*(?:Error|Exception)\b[^:\n]*:|(?:npm )?(?:error|fatal|panic)\b|.*: (?:command )?not found).*/im;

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
  private errorLine: string | undefined;

  constructor(
    readonly entry: ServerEntry,
    private readonly onChange: () => void,
  ) {}

  /** Why it failed, in a line. */
  get cause(): string {
    const said = this.errorLine ?? this.stderr.trim().split('\n').at(-1) ?? '';
    return oneLine(`${said} ${said ? `(${this.problem})` : this.problem}`, 500);
  }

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
        // What it said on its way up is not why it may stop later.
        this.errorLine = undefined;
        this.onChange();
      },
      onStderr: (text) => {
        this.errorLine ??= NAMES_A_CAUSE.exec(this.stderr + text)?.[0];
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
