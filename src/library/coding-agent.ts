import * as z from 'zod';
import { ChatStore } from '../chat/store';
import { ApiChoice } from '../model/config';
import { OwnHeaders } from '../model/headers';
import { Mode } from '../policy/policy';
import { Session } from '../session/session';

import { onAbort } from '../util/async';
import { messageOf } from '../util/errors';
import { callbackApprover, customTool } from './adapters';
import { type NodeOptions, nodeHost } from './node-host';
import { publishEvents, resultOf } from './public-events';
import type { AgentEvent, AgentOptions, RunOptions, RunResult } from './types.js';

const Callback = z.custom((value) => typeof value === 'function', 'expected a function');
const ToolName = z.string().regex(/^[\w-]{1,64}$/);

const Options = z
  .strictObject({
    model: z.string(),
    root: z.string(),
    approve: z.union([z.boolean(), Callback]),
    baseUrl: z.string(),
    apiKey: z.string(),
    headers: OwnHeaders,
    mode: Mode,
    allow: z.array(z.string()),
    checks: z.array(z.string().trim().min(1)),
    maxSteps: z.int().min(1),
    contextWindow: z.int().min(1),
    maxOutputTokens: z.int().min(1),
    api: ApiChoice,
    toolProtocol: z.enum(['auto', 'native', 'text']),
    tools: z.array(
      z.object({
        name: ToolName,
        description: z.string(),
        parameters: z.looseObject({}),
        run: Callback,
      }),
    ),
  })
  .partial();

/** A listener's fault is its own, and must not make a written edit count as unwritten. */
function heed(listener: (event: AgentEvent) => unknown, event: AgentEvent): void {
  const tell = async (): Promise<unknown> => listener(event);
  tell().catch((error) => process.emitWarning(`onEvent threw: ${messageOf(error)}`, 'Redline'));
}

export class CodingAgent {
  readonly #options: NodeOptions;

  /** Throws if the options cannot work. */
  constructor(options: AgentOptions = {}) {
    const { error } = Options.safeParse(options);
    if (error) throw new TypeError(`Bad options for CodingAgent.\n${z.prettifyError(error)}`);
    const { approve, tools = [], ...rest } = options;
    this.#options = {
      ...rest,
      answers: approve === true ? 'yolo' : undefined,
      approver: typeof approve === 'function' ? callbackApprover(approve) : undefined,
      // A callback is asked about every command.
      allowsLooking: typeof approve !== 'function',
      tools: tools.map(customTool),
    };
    nodeHost(this.#options);
  }

  /** Each run is a chat of its own. A fault of the model or an abort is an `outcome`, and is not thrown. */
  async run(task: string, { signal, onEvent }: RunOptions = {}): Promise<RunResult> {
    if (typeof task !== 'string' || !task.trim()) {
      throw new TypeError('The task must be text that is not empty.');
    }
    const host = nodeHost(this.#options);
    const session = new Session(host, new ChatStore(host.home, host.workspace.roots).open());

    if (onEvent) publishEvents(session.chat, (event) => heed(onEvent, event));
    const ending = session.send({ text: task, attachments: [] });
    const stopListening = onAbort(signal, () => session.stop());
    try {
      return resultOf(session.chat, await ending);
    } finally {
      stopListening();
      await Promise.all([session.close(), host.servers?.close()]);
    }
  }
}
