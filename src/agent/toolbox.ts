import * as z from 'zod';
import type { Chat } from '../chat/chat';
import { estimateTokens } from '../chat/history';
import type { ServerTool } from '../mcp/offers';
import type { ModelError } from '../model/errors';
import type { ToolSpec } from '../model/model';
import { defineTool, type Tool } from '../tools/tool';
import { load } from '../util/lazy/load';
import { sum, uniqueBy } from '../util/lists';
import { clipEnd, oneLine, plural } from '../util/text';

/**
 * Past this share of the window, or `MAX_TOOLS`, tools are found by search. Providers refuse more
 * than 128 in all.
 */
const MAX_SHARE = 0.1;
const MAX_TOOLS = 80;
/** Past this share of the window, the tools that were found first are unloaded. */
const MAX_FOUND_SHARE = 0.25;
const FOUND_AT_ONCE = 5;
const MAX_SERVER_LIST_CHARS = 600;
const BY_INDEX = /\b(?:tools|functions|function_?declarations)\W{1,3}(\d+)/gi;

const QUERY = z.object({ query: z.string() });
const sizes = new WeakMap<ServerTool, number>();

function tokensOf(tool: ServerTool): number {
  const { name, description, parameters } = tool;
  const size = sizes.get(tool) ?? estimateTokens(JSON.stringify({ name, description, parameters }));
  sizes.set(tool, size);
  return size;
}

function search(tools: ServerTool[], query: string): ServerTool[] {
  const named = tools.filter(({ name }) => query.split(/[\s,]+/).includes(name));
  if (named.length > 0) return named;
  const index = new (load('search').MiniSearch)({
    fields: ['name', 'description'],
    tokenize: (text) => text.split(/[^\p{L}\p{N}]+|(?<=\p{Ll})(?=\p{Lu})/u),
    searchOptions: { boost: { name: 3 }, prefix: true, fuzzy: 0.2 },
  });
  index.addAll(tools.map(({ name, description }, id) => ({ id, name, description })));
  return index.search(query).flatMap(({ id }) => tools[id] ?? []);
}

/** Decides which of the servers' tools one chat offers to its model. */
export class Toolbox {
  /** These sets name the tools that the provider has refused, and those that it has accepted. */
  private readonly refused = new Set<string>();
  private readonly taken = new Set<string>();
  private wereTooMany = false;
  private atOnce = FOUND_AT_ONCE;

  constructor(
    private readonly chat: Chat,
    private readonly all: () => ServerTool[],
  ) {}

  /** Returns all usable tools, since any of them can be called, offered or not. */
  tools(window: number): Tool[] {
    const { usable } = this;
    if (!this.isSearched(window)) return usable;
    const found = new Set(this.offered(window));
    const others = usable.filter((tool) => !found.has(tool));
    return [
      this.finder(),
      ...found,
      ...others.map((tool) => ({ ...tool, isOffered: () => false })),
    ];
  }

  /** What the servers say about the tools that are offered. */
  instructions(window: number): string[] {
    const servers = this.offered(window).map(({ server }) => server);
    return uniqueBy(servers, ({ name }) => name)
      .filter(({ instructions }) => instructions)
      .map(
        ({ name, instructions }) => `The MCP server ${name} says of its tools:\n${instructions}`,
      );
  }

  noteTaken(sent: ToolSpec[]): void {
    for (const { name } of sent) this.taken.add(name);
  }

  /** Offers fewer tools after a refused request. Returns false if tools cannot be the cause. */
  offersFewer(error: ModelError, sent: ToolSpec[], window: number): boolean {
    const said = `${error.message} ${error.detail.body ?? ''}`;
    // llama.cpp reports a schema that it cannot convert as a server error.
    if (error.kind !== 'request' && !(error.kind === 'passing' && /schema/i.test(said)))
      return false;
    const suspects = this.offered(window).filter(
      ({ name }) => !this.taken.has(name) && sent.some((spec) => spec.name === name),
    );
    const words = new Set(said.split(/[^\w-]+/));
    const pointedAt = sent[Number([...said.matchAll(BY_INDEX)].at(-1)?.[1])]?.name;
    const named = suspects.filter(({ name }) => words.has(name) || name === pointedAt);
    const culprits = named.length === 0 && suspects.length === 1 ? suspects : named;
    const why = oneLine(error.message, 300);
    for (const { name } of culprits) {
      this.refused.add(name);
      this.chat.tellUser(`The tool ${name} is left out, since a request with it failed: ${why}`);
    }
    if (culprits.length > 0) return true;
    if (suspects.length === 0) return false;
    if (this.isSearched(window)) this.atOnce = 1;
    this.wereTooMany = true;
    this.chat.emit({ type: 'tools-found', names: [] });
    this.chat.tellUser(
      `MCP tools are now loaded on demand, since a request with them failed: ${why}`,
    );
    return true;
  }

  private get usable(): ServerTool[] {
    return this.all().filter(({ name }) => !this.refused.has(name));
  }

  private isSearched(window: number): boolean {
    const { usable } = this;
    const areMany = usable.length > MAX_TOOLS || sum(usable.map(tokensOf)) > window * MAX_SHARE;
    return areMany || (this.wereTooMany && usable.length > 0);
  }

  private offered(window: number): ServerTool[] {
    const { usable } = this;
    if (!this.isSearched(window)) return usable;
    const found = this.chat.ledger.foundTools.flatMap(
      (name) => usable.find((tool) => tool.name === name) ?? [],
    );
    while (found.length > 1 && sum(found.map(tokensOf)) > window * MAX_FOUND_SHARE) found.shift();
    return found;
  }

  private finder(): Tool {
    const { chat, usable } = this;
    const counts = new Map<string, number>();
    for (const { server } of usable) counts.set(server.name, (counts.get(server.name) ?? 0) + 1);
    const servers = [...counts].map(([name, count]) => `${name} (${plural(count, 'tool')})`);
    return defineTool({
      name: 'find_tools',
      description: `Find more tools by keywords or by name, and load them. They come from: ${clipEnd(servers.join(', '), MAX_SERVER_LIST_CHARS)}.`,
      schema: QUERY,
      affects: 'read',
      icon: 'search',
      title: ({ query }) => `Find tools: ${query}`,
      isOffered: ({ readOnly }) => !readOnly,
      run: async ({ query }) => {
        const hits = search(usable, query);
        if (hits.length === 0)
          return { text: "No tool matches. Try other words, or a server's name." };
        const loaded = hits.slice(0, this.atOnce);
        // The best match comes last, and so is unloaded last.
        const names = loaded.map(({ name }) => name).reverse();
        const earlier = chat.ledger.foundTools.filter((name) => !names.includes(name));
        chat.emit({ type: 'tools-found', names: [...earlier, ...names].slice(-MAX_TOOLS) });
        const lines = loaded.map(
          ({ name, description }) => `${name}: ${oneLine(description, 120)}`,
        );
        const more = hits.slice(loaded.length, 30).map(({ name }) => name);
        const rest =
          more.length > 0 ? [`Not loaded, until you ask by name: ${more.join(', ')}`] : [];
        return { text: ['Loaded:', ...lines, ...rest].join('\n') };
      },
    });
  }
}
