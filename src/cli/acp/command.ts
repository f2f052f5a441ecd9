import { isAbsolute } from 'node:path';
import { Readable, Writable } from 'node:stream';
import type { AgentContext, ClientCapabilities, NewSessionRequest } from '@agentclientprotocol/sdk';
import { version } from '../../../package.json';
import { ChatStore } from '../../chat/store';
import type { NodeOptions } from '../../library/node-host';
import { ModelError } from '../../model/errors';
import { messageOf, Problem } from '../../util/errors';
import { newId } from '../../util/hash';
import { defaultHome } from '../../util/home';
import { load } from '../../util/lazy/load';
import { redact } from '../../util/secrets/redact';
import { traced } from '../../util/trace';
import { DiskWorkspace } from '../../workspace/disk-workspace';
import { EXIT_STATUS, onInterrupt } from '../exit';
import { type AgentFlags, optionsOf } from '../flags';
import { ServedChat } from './chat';
import { authMethodsFor, logIn, withLogin } from './login';
import { Peer } from './peer';

const INTERNAL_ERROR = -32_603;
const LOGIN_NEEDED = -32_000;

const ABOUT = {
  agentInfo: { name: 'redline', title: 'Redline', version },
  agentCapabilities: {
    loadSession: true,
    promptCapabilities: { image: true, embeddedContext: true },
    mcpCapabilities: { http: true, sse: true },
    sessionCapabilities: { list: {}, close: {} },
  },
};

/**
 * Rethrows errors as a `RequestError`, since the SDK would put any other error's message where
 * editors do not show it.
 */
function saying<Context, Result>(
  handle: (context: Context) => Result | Promise<Result>,
): (context: Context) => Promise<Result> {
  return async (context) => {
    try {
      return await handle(context);
    } catch (error) {
      const code = error instanceof ModelError ? LOGIN_NEEDED : INTERNAL_ERROR;
      throw new (load('acp').RequestError)(code, redact(messageOf(error)));
    }
  };
}

function storeOf(cwd: string): ChatStore {
  return new ChatStore(defaultHome(), new DiskWorkspace(cwd).roots);
}

/** Serves the Agent Client Protocol on standard input and output, until the editor closes them. */
export async function serve({
  draft,
  login,
  ...flags
}: AgentFlags & { draft?: boolean; login?: boolean }): Promise<number> {
  if (login) return logIn(optionsOf(flags));
  const { agent, ndJsonStream, PROTOCOL_VERSION } = load('acp');
  const options: NodeOptions = {
    ...optionsOf(flags),
    reviewMode: draft ? 'draft' : 'step',
    reviewsDrafts: !flags.yolo,
  };
  const chats = new Map<string, ServedChat>();
  let can: ClientCapabilities = {};

  const chatOf = ({ sessionId }: { sessionId: string }): ServedChat => {
    const chat = chats.get(sessionId);
    if (!chat) throw new Problem(`The chat ${sessionId} is not open. Load it, or start a new one.`);
    return chat;
  };
  const open = async (
    client: AgentContext,
    id: string,
    request: NewSessionRequest,
  ): Promise<ServedChat> => {
    if (!isAbsolute(request.cwd))
      throw new Problem(`The folder ${request.cwd} is not an absolute path.`);
    await chats.get(id)?.close();
    const chat = new ServedChat(new Peer(client, id, can), request, await withLogin(options));
    chats.set(id, chat);
    // The greeting follows the answer, from which the editor learns the chat's id.
    setImmediate(() => chat.greet().catch(traced('Greeting the editor')));
    return chat;
  };

  const connection = agent({ name: 'redline' })
    .onRequest('initialize', ({ params }) => {
      can = params.clientCapabilities ?? {};
      return { protocolVersion: PROTOCOL_VERSION, ...ABOUT, authMethods: authMethodsFor(can) };
    })
    // An editor may call this after the login in a terminal, which has stored all that is needed.
    .onRequest('authenticate', () => ({}))
    .onRequest(
      'session/new',
      saying(async ({ client, params }) => {
        const sessionId = newId();
        const { modes } = await open(client, sessionId, params);
        // An editor loads its threads again after a restart, even one that has no message yet.
        await storeOf(params.cwd).reserve(sessionId);
        return { sessionId, modes };
      }),
    )
    .onRequest(
      'session/load',
      saying(async ({ client, params }) => {
        const { sessionId, cwd } = params;
        const exists = chats.has(sessionId) || storeOf(cwd).holds(sessionId);
        if (!exists) throw new Problem(`There is no chat ${sessionId} in ${cwd}.`);
        return { modes: (await open(client, sessionId, params)).modes };
      }),
    )
    .onRequest(
      'session/list',
      saying(async ({ params }) => {
        const cwd = params.cwd ?? process.cwd();
        const sessions = (await storeOf(cwd).list()).map(({ id, title, updatedAt }) => ({
          sessionId: id,
          cwd,
          title,
          updatedAt: new Date(updatedAt).toISOString(),
        }));
        return { sessions };
      }),
    )
    .onRequest(
      'session/set_mode',
      saying(({ params }) => chatOf(params).setMode(params.modeId)),
    )
    .onRequest(
      'session/prompt',
      saying(async ({ params }) => ({ stopReason: await chatOf(params).prompt(params.prompt) })),
    )
    .onRequest(
      'session/close',
      saying(async ({ params }) => {
        await chatOf(params).close();
        chats.delete(params.sessionId);
      }),
    )
    .onNotification('session/cancel', ({ params }) => chats.get(params.sessionId)?.cancel())
    .connect(
      ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin) as ReadableStream),
    );

  onInterrupt(() => connection.close());
  await connection.closed;
  await Promise.all([...chats.values()].map((chat) => chat.close()));
  return EXIT_STATUS.finished;
}
