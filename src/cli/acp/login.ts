import { createInterface } from 'node:readline/promises';
import { Writable } from 'node:stream';
import type { AuthMethod, ClientCapabilities } from '@agentclientprotocol/sdk';
import * as z from 'zod';
import type { NodeOptions } from '../../library/node-host';
import { StoredSecret, secretFiles } from '../../mcp/secret-store';
import {
  keyFromEnvironment,
  normaliseBaseUrl,
  resolveBaseUrl,
  resolveModelName,
} from '../../model/config';
import { ModelError } from '../../model/errors';
import { listModels } from '../../model/list';
import { PROVIDERS } from '../../model/providers';
import { proxyFromEnvironment } from '../../model/proxy';
import { assetPath } from '../../util/assets';
import { messageOf } from '../../util/errors';
import { defaultHome } from '../../util/home';
import { EXIT_STATUS, UsageError } from '../exit';
import { stderr } from '../terminal';

const MAX_LISTED = 30;
const Login = z.lazy(() =>
  z.object({ baseUrl: z.string(), model: z.string(), apiKey: z.string().optional() }),
);

const stored = (): StoredSecret<z.infer<typeof Login>> =>
  new StoredSecret(secretFiles(defaultHome()), 'acp.login', Login);

export function authMethodsFor({ auth, _meta }: ClientCapabilities): AuthMethod[] {
  if (!auth?.terminal && !_meta?.['terminal-auth']) return [];
  const name = 'Choose a model';
  // Zed at first had a form of its own, which names the whole command.
  const whole = {
    command: process.execPath,
    args: [assetPath('redline.cjs'), ...process.argv.slice(2), '--login'],
    env: { REDLINE_HOME: defaultHome() },
    label: name,
  };
  const description = 'Name a server and a model, and give the key, in a terminal';
  return [
    {
      type: 'terminal',
      id: 'login',
      name,
      description,
      args: ['--login'],
      _meta: { 'terminal-auth': whole },
    },
  ];
}

/** What was chosen at the login fills in what the flags and the environment leave open. Its key goes to no other server. */
export async function withLogin(options: NodeOptions): Promise<NodeOptions> {
  const login = await stored().read();
  if (!login) return options;
  const { REDLINE_BASE_URL, OPENAI_BASE_URL } = process.env;
  const model = resolveModelName(options.model);
  const isNamed = options.baseUrl || REDLINE_BASE_URL || OPENAI_BASE_URL || model;
  if (isNamed && resolveBaseUrl(options.baseUrl) !== login.baseUrl) return options;
  const { baseUrl } = login;
  return {
    ...options,
    baseUrl,
    model: model ?? login.model,
    apiKey: keyFromEnvironment(baseUrl) ?? login.apiKey,
  };
}

/** The answer to a secret question is not shown. */
async function ask(question: string, isSecret = false): Promise<string> {
  const unseen = new Writable({ write: (_text, _encoding, done) => done() });
  const lines = createInterface({
    input: process.stdin,
    output: isSecret ? unseen : process.stderr,
    terminal: true,
  });
  lines.on('SIGINT', () => process.exit(EXIT_STATUS.stopped));
  if (isSecret) process.stderr.write(question);
  const answer = await lines.question(question).finally(() => lines.close());
  if (isSecret) process.stderr.write('\n');
  return answer.trim();
}

async function askForServer(): Promise<string> {
  const known = PROVIDERS.filter(({ baseUrl }) => baseUrl?.startsWith('http'));
  for (const [index, { name }] of known.entries()) stderr.line(`${index + 1}. ${name}`);
  const answer = await ask('Which server? Give its number, or a base URL: ');
  return normaliseBaseUrl(known[Number(answer) - 1]?.baseUrl ?? answer);
}

export async function logIn(options: NodeOptions): Promise<number> {
  if (!process.stdin.isTTY)
    throw new UsageError('--login asks questions, and so needs a terminal.');
  const baseUrl = options.baseUrl ? normaliseBaseUrl(options.baseUrl) : await askForServer();
  const apiKey =
    (await ask(`API key for ${new URL(baseUrl).host}, or nothing: `, true)) || undefined;
  const server = {
    baseUrl,
    apiKey: apiKey ?? keyFromEnvironment(baseUrl),
    headers: options.headers,
    proxy: proxyFromEnvironment(baseUrl),
  };
  const names = await listModels(server, options.api ?? 'auto').catch((error) => {
    // Some gateways answer chats but keep no list.
    if (!(error instanceof ModelError) || error.kind === 'key') throw error;
    stderr.line(messageOf(error), 'yellow');
    return [];
  });
  if (names.length > 0) stderr.line(`Its models include: ${names.slice(-MAX_LISTED).join(', ')}`);
  let model = resolveModelName(options.model);
  while (!model) model = await ask('Which model? ');
  await stored().write({ baseUrl, model, apiKey });
  stderr.line(`redline acp now uses ${model}, unless its flags name another.`);
  return EXIT_STATUS.finished;
}
