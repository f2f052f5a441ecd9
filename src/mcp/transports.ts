import { existsSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseEnv } from 'node:util';
import type { AuthProvider, Transport } from '@modelcontextprotocol/client';
import { decode } from '../text/encoding';
import { scrubbedEnvironment } from '../util/environment';
import { Problem } from '../util/errors';
import { load } from '../util/lazy/load';
import { registerSettings } from '../util/secrets/environment';
import { registerSecrets } from '../util/secrets/known';
import { secretsInArguments } from '../util/secrets/values';
import type { RemoteConfig, ServerConfig } from './config';
import { ProcessTransport } from './process-transport';

/** One way to speak to a server. */
export interface TransportChoice {
  /** Whether to ask for the newest revision, or to start with the older handshake. */
  negotiates: boolean;
  transport(): Transport;
}

function existing(folder: string, path: string, field: string): string {
  const found = resolve(folder, path);
  if (existsSync(found)) return found;
  throw new Problem(`Its ${field}, ${found}, does not exist.`);
}

/** The older handshake comes first, since many servers die of a request that they do not know. */
export function waysToProcess(
  { command, args, env, cwd = '.', envFile }: Exclude<ServerConfig, RemoteConfig>,
  folder: string,
  onStderr: (text: string) => void,
): TransportChoice[] {
  const file = envFile && decode(readFileSync(existing(folder, envFile, 'envFile')));
  const given = { ...(file && (parseEnv(file.text) as object)), ...env };
  // A server's errors and results often repeat what it was given.
  registerSettings(given);
  registerSecrets(secretsInArguments(args));
  const launch = {
    argv: [command, ...args],
    cwd: existing(folder, cwd, 'cwd'),
    env: { ...scrubbedEnvironment(true), ...given },
  };
  const transport = (): Transport => new ProcessTransport(launch, onStderr);
  return [false, true].map((negotiates) => ({ negotiates, transport }));
}

export function waysToUrl(
  { url, headers, type }: RemoteConfig,
  account?: AuthProvider,
): TransportChoice[] {
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw new Problem('Its url must start with http:// or https://.');
  }
  registerSettings({ ...headers, url });
  registerSettings(Object.fromEntries(new URL(url).searchParams));
  const { SSEClientTransport, StreamableHTTPClientTransport } = load('mcp');
  const options = { requestInit: { headers }, authProvider: account };
  const http = (): Transport => new StreamableHTTPClientTransport(new URL(url), options);
  const sse = { negotiates: false, transport: () => new SSEClientTransport(new URL(url), options) };
  const newer = [true, false].map((negotiates) => ({ negotiates, transport: http }));
  return type === 'sse' ? [sse, ...newer] : [...newer, sse];
}
