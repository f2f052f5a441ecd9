import { existsSync, readFileSync } from 'node:fs';
import { type Input, parseConfigFile, type ServerEntry, serverEntries } from '../mcp/config';
import { secretFiles } from '../mcp/secret-store';
import { McpServers } from '../mcp/servers';
import { decode } from '../text/encoding';
import { Problem } from '../util/errors';
import type { DiskWorkspace } from '../workspace/disk-workspace';

const SERVER_WAIT_MS = 10_000;

export interface ServerOptions {
  mcpConfig?: string;
  /** These are the servers that another editor names, in the shape of `mcpServers`. */
  clientServers?: Record<string, unknown>;
  serverWaitMs?: number;
}

function readServers(file: string, folder: string): ServerEntry[] {
  if (!existsSync(file)) throw new Problem(`The MCP configuration ${file} does not exist.`);
  const text = decode(readFileSync(file))?.text ?? '';
  return parseConfigFile(text, { label: file, folder, fromRepository: false });
}

async function inputFromEnvironment(input: Input): Promise<{ value: string }> {
  const variable = `REDLINE_INPUT_${input.id.replace(/\W/g, '_').toUpperCase()}`;
  const value = process.env[variable] ?? input.default;
  if (value === undefined) throw new Problem(`It needs the input "${input.id}". Set ${variable}.`);
  return { value };
}

export function nodeServers(
  workspace: DiskWorkspace,
  home: string,
  { mcpConfig, clientServers = {}, serverWaitMs = SERVER_WAIT_MS }: ServerOptions,
): McpServers {
  const folder = workspace.dir;
  const own = [
    ...serverEntries(clientServers, { label: "the editor's list", folder, fromRepository: false }),
    ...(mcpConfig ? readServers(mcpConfig, folder) : []),
  ];
  const flag = mcpConfig ? ` --mcp-config ${mcpConfig}` : '';
  return new McpServers({
    workspace,
    home,
    own: () => [...own],
    startWaitMs: serverWaitMs,
    secrets: secretFiles(home),
    askFor: inputFromEnvironment,
    howToSignIn: (name) => `Run: redline mcp login ${name}${flag}`,
  });
}
