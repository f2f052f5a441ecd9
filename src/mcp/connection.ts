import type {
  CallToolResult,
  Client,
  Tool as McpTool,
  Transport,
} from '@modelcontextprotocol/client';
import * as z from 'zod';
import { version } from '../../package.json';
import type { Tool } from '../tools/tool';
import { scrubbedEnvironment } from '../util/environment';
import { sha256 } from '../util/hash';
import { load } from '../util/lazy/load';
import { clipEnd } from '../util/text';
import { traced } from '../util/trace';
import { expand, type ServerConfig } from './config';
import { ProcessTransport } from './process-transport';

const MAX_NAME_CHARS = 64;
const MAX_DESCRIPTION_CHARS = 1024;

export interface ConnectionEvents {
  onTools(tools: Tool[]): void;
  onStderr(text: string): void;
  onClose(): void;
}

/** Providers allow 64 letters, digits, `_` and `-`. A name that had to change gets a stable mark. */
function toolName(server: string, tool: string): string {
  const wanted = `${server}__${tool}`;
  const clean = wanted.replace(/[^\w-]/g, '_');
  const isFine = wanted.length <= MAX_NAME_CHARS && !/[^\w-]/.test(tool);
  return isFine ? clean : `${clean.slice(0, MAX_NAME_CHARS - 7)}_${sha256(wanted).slice(0, 6)}`;
}

function textOf({ content, structuredContent }: CallToolResult): string {
  const parts = content.map((part) => {
    if (part.type === 'text') return part.text;
    if (part.type === 'resource' && 'text' in part.resource) return part.resource.text;
    return part.type === 'resource_link' ? part.uri : `[${part.type} content, not shown]`;
  });
  return parts.join('\n') || JSON.stringify(structuredContent ?? '');
}

function expandAll(values: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, expand(value)]));
}

function transportFor(config: ServerConfig, cwd: string, events: ConnectionEvents): Transport {
  if ('url' in config) {
    const { StreamableHTTPClientTransport } = load('mcp');
    const requestInit = { headers: expandAll(config.headers) };
    return new StreamableHTTPClientTransport(new URL(expand(config.url)), { requestInit });
  }
  const argv = [config.command, ...config.args].map(expand);
  const env = { ...scrubbedEnvironment(true), ...expandAll(config.env) };
  return new ProcessTransport({ argv, cwd, env }, events.onStderr);
}

/** One MCP server, with its tools in Redline's shape. */
export class Connection {
  private readonly client: Client;
  private readonly transport: Transport;
  private readonly timeout: number;

  constructor(
    private readonly name: string,
    config: ServerConfig,
    cwd: string,
    private readonly events: ConnectionEvents,
  ) {
    const { Client } = load('mcp');
    this.client = new Client({ name: 'redline', version });
    this.timeout = config.timeout * 1000;
    this.transport = transportFor(config, cwd, events);
  }

  async open(): Promise<void> {
    const { client, timeout } = this;
    client.setNotificationHandler('notifications/tools/list_changed', () =>
      this.loadTools().catch(traced('Listing MCP tools')),
    );
    await client.connect(this.transport, { timeout });
    client.onclose = this.events.onClose;
    await this.loadTools();
  }

  async close(): Promise<void> {
    this.client.onclose = undefined;
    await this.transport.close();
  }

  private async loadTools(): Promise<void> {
    const { client, timeout } = this;
    // Without a cursor, the SDK gathers every page.
    const { tools } = client.getServerCapabilities()?.tools
      ? await client.listTools(undefined, { timeout })
      : { tools: [] };
    this.events.onTools(tools.map((tool) => this.adapt(tool)));
  }

  private adapt({
    name,
    description = '',
    inputSchema: { $schema: _, ...parameters },
  }: McpTool): Tool<Record<string, unknown>> {
    return {
      name: toolName(this.name, name),
      description: clipEnd(description, MAX_DESCRIPTION_CHARS),
      // The server checks its own arguments.
      schema: z.looseObject({}),
      parameters: { properties: {}, ...parameters },
      affects: 'external',
      icon: 'plug',
      title: () => `${this.name}: ${name}`,
      run: async (args, { signal }) => {
        const result = await this.client.callTool(
          { name, arguments: args },
          { signal, timeout: this.timeout, resetTimeoutOnProgress: true },
        );
        return { text: textOf(result), failed: result.isError };
      },
    };
  }
}
