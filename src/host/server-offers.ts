import type { Prompt } from '@modelcontextprotocol/client';
import type { Attachment } from '../chat/attachment';
import { contentOf, type McpContent } from '../mcp/content';
import type { McpServer } from '../mcp/server';
import { Problem } from '../util/errors';
import type { Host } from './host';

type ServerHost = Pick<Host, 'servers' | 'settings'>;

/** A prompt or a resource of an MCP server. `name` is what the user types after `/` or `@`. */
export interface Offer {
  name: string;
  description: string;
}

export interface PromptOffer extends Offer {
  expand(argument: string): Promise<McpContent>;
}

const ARGUMENT = /(?:([\w-]+)=)?(?:"([^"]*)"|(\S+))/g;

/** A read-only chat starts no server. */
async function serversOf({ servers, settings }: ServerHost): Promise<McpServer[]> {
  return servers && settings().mode !== 'read-only' ? servers.wake() : [];
}

function offerName({ entry }: McpServer, own: string): string {
  return `${entry.name}:${own}`.replace(/\s/g, '-');
}

/** Reads arguments by `name=value`, or in their order. The last one takes the rest of the line. */
function argumentsFor({ arguments: wanted = [] }: Prompt, typed: string): Record<string, string> {
  const given = new Map<string, string>();
  const words: string[] = [];
  for (const [whole, name = '', quoted, plain = ''] of typed.matchAll(ARGUMENT)) {
    if (wanted.some((one) => one.name === name)) given.set(name, quoted ?? plain);
    else words.push(name ? whole : (quoted ?? plain));
  }
  const open = wanted.filter(({ name }) => !given.has(name));
  for (const [index, { name }] of open.slice(0, words.length).entries()) {
    given.set(
      name,
      words.slice(index, index === open.length - 1 ? undefined : index + 1).join(' '),
    );
  }
  return Object.fromEntries(given);
}

function promptOffer(server: McpServer, prompt: Prompt): PromptOffer {
  const name = offerName(server, prompt.name);
  const wanted = prompt.arguments ?? [];
  const usage = wanted.map((one) => (one.required ? `<${one.name}>` : `[${one.name}]`)).join(' ');
  return {
    name,
    description: `${usage} ${prompt.description ?? ''}`.trim(),
    async expand(typed) {
      const values = argumentsFor(prompt, typed);
      const missing = wanted.find((one) => one.required && !(one.name in values));
      if (missing) throw new Problem(`It needs its ${missing.name}, as in: /${name} ${usage}`);
      const { messages } = await server.request((client, options) =>
        client.getPrompt({ name: prompt.name, arguments: values }, options),
      );
      const { text, images } = contentOf(messages.map(({ content }) => content));
      return { text: wanted.length > 0 ? text : `${text}\n\n${typed}`.trim(), images };
    },
  };
}

export async function promptOffers(host: ServerHost): Promise<PromptOffer[]> {
  return (await serversOf(host)).flatMap((server) =>
    server.prompts.map((prompt) => promptOffer(server, prompt)),
  );
}

/** Lists the resources whose name or address holds the query. */
export async function resourceOffers(host: ServerHost, query: string): Promise<Offer[]> {
  const offers = (await serversOf(host)).flatMap((server) =>
    server.resources.map(({ uri, name }) => ({
      name: `${offerName(server, '')}${uri}`,
      description: name,
    })),
  );
  return offers.filter((one) =>
    `${one.name} ${one.description}`.toLowerCase().includes(query.toLowerCase()),
  );
}

/** Returns the server that `server:…` names, and throws if that server is not running. */
export async function serverOf(host: ServerHost, name: string): Promise<McpServer | undefined> {
  const { servers } = host;
  const configured = name.includes(':') ? await servers?.configured() : [];
  const server = configured?.find((one) => name.startsWith(offerName(one, '')));
  if (!server || !servers) return undefined;
  if (!(await serversOf(host)).includes(server)) {
    throw new Problem('A read-only chat uses no MCP server. Change the mode first.');
  }
  if (server.state === 'running') return server;
  throw new Problem(
    `The MCP server ${server.entry.name} is not available: ${servers.whyNot(server)}`,
  );
}

export async function resourceAttachment(host: ServerHost, name: string): Promise<Attachment> {
  const server = await serverOf(host, name);
  if (!server) throw new Problem(`No MCP server has ${name}.`);
  const uri = name.slice(offerName(server, '').length);
  const { contents } = await server.request((client, options) =>
    client.readResource({ uri }, options),
  );
  const { text, images } = contentOf(contents.map((resource) => ({ type: 'resource', resource })));
  const rest = images.length > 1 ? '\n[Only the first image is attached.]' : '';
  return { label: name, text: text + rest, image: images[0] };
}
