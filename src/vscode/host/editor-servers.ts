import { homedir } from 'node:os';
import * as vscode from 'vscode';
import { type Input, serverEntries } from '../../mcp/config';
import type { McpServer } from '../../mcp/server';
import { McpServers } from '../../mcp/servers';
import { Problem } from '../../util/errors';
import { inert } from '../report';
import type { EditorWorkspace } from './editor-workspace';
import { setting } from './settings';

const SERVER_WAIT_MS = 4000;

async function askFor(input: Input, server: string): Promise<{ value: string; isTyped: true }> {
  const value = await vscode.window.showInputBox({
    title: `MCP server ${server}`,
    prompt: inert(input.description ?? input.id),
    value: input.default,
    password: input.password,
    ignoreFocusOut: true,
  });
  if (value === undefined)
    throw new Problem(`It needs the input "${input.id}". Restart it to give one.`);
  return { value, isTyped: true };
}

export function editorServers(
  workspace: EditorWorkspace,
  home: string,
  secrets: vscode.SecretStorage,
): McpServers {
  const folder = workspace.roots[0]?.dir ?? homedir();
  const origin = { label: 'redline.mcpServers', folder, fromRepository: false };
  return new McpServers({
    workspace,
    home,
    own: () => serverEntries(setting('mcpServers'), origin),
    startWaitMs: SERVER_WAIT_MS,
    secrets,
    askFor,
    howToSignIn: () => 'Choose Sign in, under MCP servers above the message box.',
  });
}

export async function signInWithBrowser(server: McpServer): Promise<void> {
  await server.signIn(async (url) => {
    // In a remote window, this forwards the port that the browser comes back to.
    const callback = new URL(url).searchParams.get('redirect_uri');
    if (callback) await vscode.env.asExternalUri(vscode.Uri.parse(callback));
    // A `Uri` would decode the query, and break the addresses in it. A string is passed on as it is.
    await vscode.env.openExternal(url as unknown as vscode.Uri);
  });
}
