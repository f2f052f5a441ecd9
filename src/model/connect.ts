import { isMessagesPath, type ModelConfig } from './config';
import { Endpoint } from './endpoint';
import { ModelError } from './errors';
import { familyOf, isClosed } from './family';
import { knownCost, knownWindow } from './known-models';
import { adapting } from './lessons';
import type { Model, Usage } from './model';
import { type Probed, probe } from './probe';
import type { Protocol } from './protocol';
import { type Api, providerAt } from './providers';
import { knownQuirks, withoutImages } from './quirks';
import { withToolProtocol } from './written/tool-protocol';

type Complete = Model['complete'];

const PROTOCOLS: Record<Api, () => Promise<Protocol>> = {
  chat: async () => (await import('./chat/request')).chatCompletions,
  responses: async () => (await import('./responses/request')).responses,
  messages: async () => (await import('./messages/request')).messages,
};
// A probe is kept long enough to span quick turns, but a restarted server is still noticed.
const PROBE_KEPT_MS = 60_000;

export function apiOf({
  api,
  baseUrl,
  model,
}: Pick<ModelConfig, 'api' | 'baseUrl' | 'model'>): Api {
  if (api !== 'auto') return api;
  const provider = providerAt(baseUrl);
  if (isMessagesPath(baseUrl)) return 'messages';
  const isAzuresGpt =
    provider?.name === 'Azure' && baseUrl.endsWith('/v1') && familyOf(model).name === 'gpt';
  return isAzuresGpt ? 'responses' : (provider?.service?.api ?? 'chat');
}

/** Stays with the first of these ways that the server does not turn away. */
function firstThatWorks(ways: Complete[]): Complete {
  let chosen = 0;
  return async (request) => {
    let refusal: unknown;
    for (const [index, complete] of ways.entries()) {
      if (index < chosen) continue;
      try {
        const reply = await complete(request);
        chosen = index;
        return reply;
      } catch (error) {
        const kind = error instanceof ModelError ? error.kind : undefined;
        if (kind !== 'api' && !(refusal && kind === 'url')) throw error;
        refusal ??= error;
      }
    }
    throw refusal;
  };
}

function statedCost({ price }: ModelConfig, usage: Usage): number | undefined {
  if (!price) return undefined;
  const { input, output, cached = input } = price;
  return (
    ((usage.input - usage.cached) * input + usage.cached * cached + usage.output * output) / 1e6
  );
}

export function connect(config: ModelConfig): Model {
  const api = apiOf(config);
  const endpoint = new Endpoint(config, api === 'messages');
  const quirks = knownQuirks(config);
  const { name: host, service } = providerAt(config.baseUrl) ?? {};
  const isService = service !== undefined;
  let probed: (Probed & { at: number }) | undefined;

  const over = (protocol: Api, options: Partial<ModelConfig> = {}): Complete => {
    const provider = `${protocol} ${config.baseUrl} ${config.model}`;

    const connection = { config: { ...config, ...options }, quirks, host, provider };
    return async (request) => {
      const build = await PROTOCOLS[protocol]();
      return adapting(
        quirks,
        request.messages,
        () => {
          const sendable = withoutImages(request.messages, (images) => quirks.refused.has(images));
          return build({ ...request, messages: sendable }, connection);
        },
        (post) => endpoint.stream(post, request, config),
      );
    };
  };
  // Over Chat Completions, the later GPT models call tools only with their reasoning off.
  const ways = [
    over(api),
    ...(api === 'chat' && config.api === 'auto' ? [over('responses')] : []),
    ...(api === 'chat' && !config.reasoningEffort
      ? [over('chat', { reasoningEffort: 'none' })]
      : []),
  ];
  const complete = withToolProtocol(firstThatWorks(ways), config.toolProtocol);
  const costOf = (usage: Usage): number | undefined =>
    usage.cost ??
    statedCost(config, usage) ??
    (probed?.runner ? undefined : knownCost(config, usage));

  return {
    name: config.model,
    refusesOverflow: isService || isClosed(familyOf(config.model)),
    async complete(request) {
      const reply = await complete(request);
      return { ...reply, usage: reply.usage && { ...reply.usage, cost: costOf(reply.usage) } };
    },
    async contextWindow(signal) {
      const isFresh = isService || Date.now() - (probed?.at ?? 0) < PROBE_KEPT_MS;
      if (probed?.window && isFresh) return probed.window;
      const found = await probe(endpoint, config, signal);
      probed = {
        ...found,
        window: found.window ?? (found.runner ? undefined : knownWindow(config)),
        at: Date.now(),
      };
      quirks.maxOutput ??= found.maxOutput;
      quirks.holdsBackCalls ||= found.runner === 'Ollama';
      if (found.thinksAdaptively !== undefined)
        quirks.needsThinkingBudget = !found.thinksAdaptively;
      return probed.window;
    },
  };
}
