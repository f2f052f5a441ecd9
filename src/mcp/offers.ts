import type { Client, Prompt, RequestOptions, Resource } from '@modelcontextprotocol/client';
import * as z from 'zod';
import type { Tool } from '../tools/tool';
import { hasCode, Problem } from '../util/errors';
import { sha256 } from '../util/hash';
import { clipEnd } from '../util/text';
import { resultOf } from './content';
import { adaptSchema, withoutSkipped } from './schema';

const MAX_NAME_CHARS = 64;
const MAX_DESCRIPTION_CHARS = 1024;
const MAX_INSTRUCTION_CHARS = 2048;

const MAX_PAGES = 100;

const ListedTool = z.object({
  name: z.string(),
  description: z.string().optional().catch(undefined),
  inputSchema: z.record(z.string(), z.unknown()).catch({}),
});
type ListedTool = z.infer<typeof ListedTool>;
const ToolPage = z.object({ tools: z.array(ListedTool), nextCursor: z.string().nullish() });

export type Request = <T>(
  send: (client: Client, options: RequestOptions) => Promise<T>,
  signal?: AbortSignal,
) => Promise<T>;

/** A tool that an MCP server offers. */
export interface ServerTool extends Tool<Record<string, unknown>> {
  parameters: Record<string, unknown>;
  server: { name: string; instructions: string };
}

/**
 * Providers allow 64 letters, digits, `_` and `-`. A name that had to change gets a stable hash as
 * its suffix.
 */
function toolName(server: string, tool: string): string {
  const wanted = `${server}__${tool}`;
  const clean = wanted.replace(/[^\w-]/g, '_');
  const isFine = wanted.length <= MAX_NAME_CHARS && !/[^\w-]/.test(tool);
  return isFine ? clean : `${clean.slice(0, MAX_NAME_CHARS - 7)}_${sha256(wanted).slice(0, 6)}`;
}

function adapt(tool: ListedTool, server: ServerTool['server'], request: Request): ServerTool {
  const { name, description } = tool;
  const parameters = adaptSchema(tool.inputSchema);
  return {
    name: toolName(server.name, name),
    description: clipEnd(description ?? '', MAX_DESCRIPTION_CHARS),
    server,
    // The server checks its own arguments.
    schema: z.looseObject({}),
    parameters,
    mend: (args) => withoutSkipped(args, parameters),
    affects: 'external',
    icon: 'plug',
    title: () => `${server.name}: ${name}`,
    async run(args, { signal }) {
      const result = await request(
        (client, options) => client.callTool({ name, arguments: args }, options),
        signal,
      );
      return { ...resultOf(result), failed: result.isError };
    },
  };
}

/** The SDK refuses a whole list for one tool's careless schema. */
async function listLeniently(client: Client, options: RequestOptions): Promise<ListedTool[]> {
  const tools: ListedTool[] = [];
  let cursor: string | undefined;
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const page = await client.request(
      { method: 'tools/list', params: { cursor } },
      ToolPage,
      options,
    );
    tools.push(...page.tools);
    if (!page.nextCursor) return tools;
    cursor = page.nextCursor;
  }
  throw new Problem(`Its list of tools has over ${MAX_PAGES} pages.`);
}

// Without a cursor, the SDK gathers every page of a list.

export function listTools(name: string, request: Request): Promise<ServerTool[]> {
  return request(async (client, { timeout }) => {
    if (!client.getServerCapabilities()?.tools) return [];
    const instructions = clipEnd(client.getInstructions() ?? '', MAX_INSTRUCTION_CHARS);
    const server = { name, instructions };
    const { tools } = await client.listTools(undefined, { timeout }).catch(async (error) => {
      if (!hasCode(error, 'INVALID_RESULT')) throw error;
      return { tools: await listLeniently(client, { timeout }) };
    });
    return tools.map((tool) => adapt(tool, server, request));
  });
}

export function listPrompts(request: Request): Promise<Prompt[]> {
  return request(async (client, { timeout }) =>
    client.getServerCapabilities()?.prompts
      ? (await client.listPrompts(undefined, { timeout })).prompts
      : [],
  );
}

export function listResources(request: Request): Promise<Resource[]> {
  return request(async (client, { timeout }) =>
    client.getServerCapabilities()?.resources
      ? (await client.listResources(undefined, { timeout })).resources
      : [],
  );
}
