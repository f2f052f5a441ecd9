import type { Prompt, Resource } from '@modelcontextprotocol/client';
import * as z from 'zod';
import { mergeHeaders } from '../model/headers';
import { hasCode, messageOf, Problem } from '../util/errors';
import { load } from '../util/lazy/load';
import { registerSecret } from '../util/secrets/known';
import { redact } from '../util/secrets/redact';
import { oneLine } from '../util/text';
import { traced } from '../util/trace';
import { Account, SignedOut } from './account';
import { type Input, keyOf, type ServerEntry } from './config';
import { McpConnection } from './connection';
import { headersFrom } from './headers-helper';
import { listPrompts, listResources, listTools, type Request, type ServerTool } from './offers';
import { type SecretStore, StoredSecret } from './secret-store';
import { waysToProcess, waysToUrl } from './transports';
import { withValues } from './variables';

export type ServerState =
  'unapproved' | 'refused' | 'starting' | 'running' | 'signed-out' | 'failed';

/** What a server needs from the user. */
export interface Credentials {
  secrets: SecretStore;
  /** With `isTyped`, the answer is kept, so that the user is asked once. */
  askFor(input: Input, server: string): Promise<{ value: string; isTyped?: boolean }>;
}

const NO_OFFERS = { hasRun: false, tools: [], prompts: [], resources: [] };
const MAX_LOG_CHARS = 4000;
// Node puts the cause above its stack trace, and Python below.
const NAMES_A_CAUSE =
  /^(?:[\w.]*(?:Error|Exception)\b[^:\n]*:|(?:npm )?(?:error|fatal|panic)\b|.*: (?:command )?not found).*/im;

function withCause(error: unknown): string {
  const cause = error instanceof Error && error.cause ? withCause(error.cause) : '';
  return messageOf(error).includes(cause) ? messageOf(error) : `${messageOf(error)}: ${cause}`;
}

/** One configured server, from its start to its end. Any failure is recorded in its state. */
export class McpServer {
  state: ServerState = 'unapproved';
  log = '';
  tools: ServerTool[] = [];
  prompts: Prompt[] = [];
  resources: Resource[] = [];
  /** Settles when the server is up, or has failed. */
  started: Promise<void> | undefined;
  /** The server was up, so starting it again may well work. Its tools stay on offer meanwhile. */
  hasRun = false;
  private problem = '';
  private errorLine: string | undefined;
  private connection: McpConnection | undefined;
  private account: Account | undefined;
  private signingIn: AbortController | undefined;
  private hasInputs = false;
  private readonly inputs: StoredSecret<Record<string, string>>;
  /** Counts starts and stops, so that a start that was overtaken changes nothing. */
  private life = 0;

  constructor(
    readonly entry: ServerEntry,
    private readonly credentials: Credentials,
    private readonly onChange: () => void,
  ) {
    const answers = z.record(z.string(), z.string());
    this.inputs = new StoredSecret(credentials.secrets, `mcp.inputs ${keyOf(entry)}`, answers);
  }

  /** Says in one line why the server is not running. */
  get cause(): string {
    const said = this.errorLine ?? this.log.trim().split('\n').at(-1) ?? '';
    return redact(oneLine(`${said} ${said ? `(${this.problem})` : this.problem}`, 500));
  }

  get keepsSecrets(): boolean {
    return this.hasInputs || this.account?.isSignedIn === true;
  }

  start(): Promise<void> {
    const closed = this.disconnect();
    const { life } = this;
    Object.assign(this, { state: 'starting', log: '', errorLine: undefined, hasRun: false });
    this.started = closed
      .then(() => this.connect(life))
      .catch((error) => (life === this.life ? this.fail(error) : undefined));
    this.onChange();
    return this.started;
  }

  close(): Promise<void> {
    this.signingIn?.abort();
    Object.assign(this, NO_OFFERS);
    return this.disconnect();
  }

  private async disconnect(): Promise<void> {
    const { connection } = this;
    this.life++;
    this.connection = undefined;
    await connection?.close();
  }

  readonly request: Request = async (send, signal) => {
    if (this.state === 'failed' && this.hasRun) await this.start();
    const { connection, entry } = this;
    if (!connection)
      throw new Problem(`The MCP server ${entry.name} is not running: ${this.cause}`);
    try {
      return await connection.request(send, signal);
    } catch (error) {
      if (this.hasRun && hasCode(error, 'CONNECTION_CLOSED')) {
        throw new Problem(`The MCP server ${entry.name} stopped during the call: ${this.cause}`);
      }
      const wantsMore = error instanceof load('mcp').InsufficientScopeError;
      if (wantsMore && this.account) this.account.challenge.scope = error.requiredScope;
      const failure = wantsMore && this.account ? new SignedOut() : error;
      if (failure instanceof SignedOut && connection === this.connection) await this.fail(failure);
      throw failure instanceof Problem ? failure : new Problem(withCause(failure));
    }
  };

  /**
   * `open` shows the user the sign-in page. A later sign-in ends this one, which then returns
   * false.
   */
  async signIn(open: (url: string) => unknown): Promise<boolean> {
    await (this.started ?? this.start());
    if (!this.account) {
      const why = this.state === 'failed' ? this.cause : 'It takes its key from its entry.';
      throw new Problem(`There is no sign-in for ${this.entry.name}. ${why}`);
    }
    this.signingIn?.abort();
    this.signingIn = new AbortController();
    const { signal } = this.signingIn;
    try {
      await this.account.signIn(open, signal);
    } catch (error) {
      if (signal.aborted) return false;
      throw new Problem(`The sign-in to ${this.entry.name} failed: ${withCause(error)}`);
    }
    await this.start();
    return true;
  }

  /** Forgets the server's tokens, and what was typed for its inputs. */
  async signOut(): Promise<void> {
    await this.started;
    await Promise.all([this.account?.signOut(), this.inputs.forget()]);
    Object.assign(this, NO_OFFERS, { hasInputs: false });
    await this.fail(this.account ? new SignedOut() : new Problem('Restart it to give its inputs.'));
  }

  private async connect(life: number): Promise<void> {
    const { config: given, folder } = this.entry;
    if (given instanceof Error) throw given;
    const input = (id: string): Promise<string> => this.input(id);
    const config = await withValues(given, {
      folder,
      input,
      warn: (text) => this.note(`${text}\n`),
    });
    // The shell fills in the command's own variables, so no value becomes part of it.
    if ('url' in config && 'url' in given && given.headersHelper)
      config.headers = mergeHeaders(
        config.headers,
        await headersFrom(given.headersHelper, this.entry, config.url),
      );
    if (life !== this.life) return;
    if (
      'url' in config &&
      !Object.keys(config.headers).some((name) => /^authorization$/i.test(name))
    )
      this.account ??= new Account(config, this.credentials.secrets);
    const ways =
      'url' in config
        ? waysToUrl(config, this.account)
        : waysToProcess(config, folder, (text) => this.note(text));
    this.connection = new McpConnection(ways, config.timeout, {
      onListChanged: () => void this.list().catch(traced('Listing what an MCP server offers')),
      onClose: () => void this.fail(new Problem('It stopped unexpectedly.')),
    });
    await this.list();
  }

  private async list(): Promise<void> {
    const { life, request } = this;
    const tools = await listTools(this.entry.name, request);
    const unlisted = (what: string) => (error: unknown) => {
      this.note(`Its ${what} cannot be listed: ${messageOf(error)}\n`);
      return [];
    };
    if (life !== this.life) return;
    // An error that the server printed while starting is not why it may stop later.
    Object.assign(this, { tools, state: 'running', hasRun: true, errorLine: undefined });
    this.onChange();
    const [prompts, resources] = await Promise.all([
      listPrompts(request).catch(unlisted('prompts')),
      listResources(request).catch(unlisted('resources')),
    ]);
    if (life === this.life) Object.assign(this, { prompts, resources });
  }

  private async input(id: string): Promise<string> {
    const { name, inputs } = this.entry;
    const input = inputs?.find((one) => one.id === id) ?? { id, password: true };
    const kept = new Map(Object.entries((await this.inputs.read()) ?? {}));
    const known = kept.get(id);
    const { value, isTyped } =
      known === undefined ? await this.credentials.askFor(input, name) : { value: known };
    if (isTyped) await this.inputs.write(Object.fromEntries(kept.set(id, value)));
    this.hasInputs = kept.size > 0;
    if (input.password) registerSecret(value);
    return value;
  }

  private note(text: string): void {
    this.errorLine ??= NAMES_A_CAUSE.exec(this.log + text)?.[0];
    this.log = redact(this.log + text).slice(-MAX_LOG_CHARS);
    this.onChange();
  }

  private async fail(error: unknown): Promise<void> {
    this.state = error instanceof SignedOut ? 'signed-out' : 'failed';
    this.problem = withCause(error);
    if (!this.hasRun || error instanceof SignedOut) Object.assign(this, NO_OFFERS);
    const closed = this.disconnect();
    this.onChange();
    await closed;
  }
}
