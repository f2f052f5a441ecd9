import { hostWithoutModel } from '../library/node-host';
import type { McpServer } from '../mcp/server';
import type { McpServers } from '../mcp/servers';
import { plural } from '../util/text';
import { asUsage, EXIT_STATUS, onInterrupt, UsageError } from './exit';
import type { AgentFlags } from './flags';
import { stderr, stdout } from './terminal';

async function withServers(
  flags: AgentFlags,
  work: (servers: McpServers) => Promise<number>,
): Promise<number> {
  const { servers } = await asUsage(() => hostWithoutModel(flags));
  onInterrupt(() => void servers.close());
  try {
    await servers.configured();
    return await work(servers);
  } finally {
    await servers.close();
  }
}

/**
 * A repository's server needs approval, since even reaching it would fill its entry with the user's
 * variables.
 */
async function approved(servers: McpServers, name: string, flags: AgentFlags): Promise<McpServer> {
  const server = await asUsage(() => servers.named(name));
  if (flags.yolo || servers.isApproved(server)) return server;
  throw new UsageError(
    `${name} is the repository's server, and has not been approved. Approve it in a chat, or pass --yolo.`,
  );
}

export function listServers(flags: AgentFlags): Promise<number> {
  return withServers(flags, async (servers) => {
    const allowed = servers.all.filter((server) => flags.yolo || servers.isApproved(server));
    await Promise.all(allowed.map((server) => server.start()));
    if (servers.all.length === 0) stderr.line('No MCP server is configured here.');
    for (const server of servers.all) {
      const { entry, state, tools, prompts, resources } = server;
      const offers = `${plural(tools.length, 'tool')}, ${plural(prompts.length, 'prompt')}, ${plural(resources.length, 'resource')}`;
      stdout.line(`${entry.name}: ${state === 'running' ? offers : servers.whyNot(server)}`);
    }
    const allRun = allowed.every(({ state }) => state === 'running');
    return allRun ? EXIT_STATUS.finished : EXIT_STATUS.failed;
  });
}

export function logIn(name: string, flags: AgentFlags): Promise<number> {
  return withServers(flags, async (servers) => {
    const server = await approved(servers, name, flags);
    const isDone = await server.signIn((url) => {
      stderr.line('Open this page in a browser on this computer:');
      stdout.line(url);
    });
    if (!isDone) return EXIT_STATUS.stopped;
    const isUp = server.state === 'running';
    stderr.line(isUp ? `Signed in to ${name}.` : `${name} is still not available: ${server.cause}`);
    return isUp ? EXIT_STATUS.finished : EXIT_STATUS.failed;
  });
}

export function logOut(name: string, flags: AgentFlags): Promise<number> {
  return withServers(flags, async (servers) => {
    const server = await approved(servers, name, flags);
    await server.start();
    await server.signOut();
    stderr.line(`Signed out of ${name}.`);
    return EXIT_STATUS.finished;
  });
}
