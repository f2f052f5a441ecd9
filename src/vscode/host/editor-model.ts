import * as vscode from 'vscode';
import type { ModelOptions } from '../../model/config';
import { ModelError, refuseRunaway } from '../../model/errors';
import {
  type Message,
  type Model,
  type ModelRequest,
  mergeUserMessages,
  type Reply,
} from '../../model/model';
import { withoutImages } from '../../model/quirks';
import { classify } from '../../model/refusals';
import { withToolProtocol } from '../../model/written/tool-protocol';
import { untilAborted, within } from '../../util/async';
import { messageOf } from '../../util/errors';
import { parseJson } from '../../util/text';

const { User, Assistant } = vscode.LanguageModelChatMessage;

function nameOf({ vendor, id }: vscode.LanguageModelChat): string {
  return `${vendor}/${id}`;
}

export async function listEditorModels(): Promise<string[]> {
  return (await vscode.lm.selectChatModels()).map(nameOf);
}

function toEditorMessage(message: Message): vscode.LanguageModelChatMessage {
  const text = new vscode.LanguageModelTextPart(message.text);
  if (message.role === 'tool') {
    return User([new vscode.LanguageModelToolResultPart(message.callId, [text])]);
  }
  if (message.role === 'user') return User(message.text);
  const calls = message.calls.map(
    (call) =>
      new vscode.LanguageModelToolCallPart(call.id, call.name, parseJson(call.arguments) ?? {}),
  );
  return Assistant([...(message.text ? [text] : []), ...calls]);
}

function explain(error: unknown): ModelError {
  if (error instanceof ModelError) return error;
  const message = messageOf(error);
  // Copilot tells a spent quota from a rate limit only by the error's name.
  const { name, code } = Object(error);
  const fault = classify({ body: JSON.stringify({ message, name, code }) });
  const isRefusal = error instanceof vscode.LanguageModelError && code !== 'Unknown';
  if (!isRefusal || fault.kind === 'quota') return fault;
  return new ModelError(
    'model',
    `The editor refused the request (${code}): ${message} Allow it, or choose another model.`,
  );
}

async function send(
  chat: vscode.LanguageModelChat,
  request: ModelRequest,
  options: ModelOptions,
): Promise<Reply> {
  const { signal } = request;
  const cancellation = new vscode.CancellationTokenSource();
  // The editor's API has no system role.
  const messages = mergeUserMessages([
    { role: 'user', text: request.system },
    ...withoutImages(request.messages, () => true),
  ]).map(toEditorMessage);
  const tools = request.tools.map(({ name, description, parameters }) => ({
    name,
    description,
    inputSchema: parameters,
  }));
  const reply: Reply = { text: '', reasoning: '', calls: [], cut: false };
  const patiently = async <T>(work: PromiseLike<T>): Promise<T> => {
    // The editor passes a call on only once it is whole.
    const seconds =
      reply.text && tools.length === 0 ? options.idleTimeout : options.firstTokenTimeout;
    const outcome = await within(seconds * 1000, untilAborted(work, signal));
    if (outcome === undefined) throw new Error(`The model sent nothing for ${seconds} s.`);
    return outcome;
  };
  try {
    const modelOptions = options.temperature == null ? {} : { temperature: options.temperature };
    const response = await patiently(
      chat.sendRequest(
        messages,
        { tools, modelOptions, justification: 'Redline runs its agent on this model.' },
        cancellation.token,
      ),
    );
    const parts = response.stream[Symbol.asyncIterator]();
    for (;;) {
      const { done, value: part } = await patiently(parts.next());
      if (done) return reply;
      if (part instanceof vscode.LanguageModelToolCallPart) {
        reply.calls.push({
          id: part.callId,
          name: part.name,
          arguments: JSON.stringify(part.input),
        });
      } else if (part instanceof vscode.LanguageModelTextPart) {
        reply.text += part.value;
        refuseRunaway(reply.text.length, request.room?.window);
        request.onDelta('text', part.value);
      }
    }
  } catch (error) {
    cancellation.cancel();
    signal.throwIfAborted();
    throw explain(error);
  } finally {
    cancellation.dispose();
  }
}

/** A model that the editor provides, such as one from a Copilot subscription. */
export async function editorModel(name: string, options: ModelOptions): Promise<Model> {
  const chat = (await vscode.lm.selectChatModels()).find((candidate) => nameOf(candidate) === name);
  if (!chat) {
    throw new ModelError(
      'model',
      `The editor offers no model named ${name}. Sign in to its provider, or choose another.`,
    );
  }
  return {
    name,
    refusesOverflow: true,
    complete: withToolProtocol((request) => send(chat, request, options), options.toolProtocol),
    contextWindow: async () => chat.maxInputTokens,
  };
}
