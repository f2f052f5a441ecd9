import * as z from 'zod';
import { untilAborted } from '../util/async';
import { traced } from '../util/trace';
import { type ModelConfig, urlOf } from './config';
import type { Endpoint } from './endpoint';
import { providerAt } from './providers';

/** What a server says of one of its models. */
export interface Probed {
  /** The server really gives the model this window, often less than it was trained for. */
  window?: number;
  maxOutput?: number;
  thinksAdaptively?: boolean;
  /** The server runs the model itself, so nothing that is known of hosted models holds. */
  runner?: 'llama.cpp' | 'Ollama' | 'LM Studio' | 'vLLM';
}

const PROBE_SECONDS = 3;
const Tokens = z.int().min(256).optional().catch(undefined);

const LlamaProps = z.object({ default_generation_settings: z.object({ n_ctx: Tokens }) });
const OllamaLoaded = z.object({
  models: z.array(z.object({ name: z.string(), context_length: Tokens })),
});
const Thinking = z.object({ types: z.object({ adaptive: z.object({ supported: z.boolean() }) }) });
const ListedModel = z.object({
  id: z.string(),
  loaded_context_length: Tokens,
  max_model_len: Tokens,
  max_input_tokens: Tokens,
  context_length: Tokens,
  context_window: Tokens,
  max_context_length: Tokens,
  max_tokens: Tokens,
  max_output_tokens: Tokens,
  top_provider: z
    .object({ context_length: Tokens, max_completion_tokens: Tokens })
    .optional()
    .catch(undefined),
  capabilities: z.object({ thinking: Thinking }).optional().catch(undefined),
});
type ListedModel = z.infer<typeof ListedModel>;
const List = z.object({ data: z.array(z.looseObject({ id: z.unknown() })) });

function factsOf(entry: ListedModel | undefined): Probed {
  if (!entry) return {};
  return {
    window:
      entry.loaded_context_length ??
      entry.max_model_len ??
      entry.max_input_tokens ??
      entry.top_provider?.context_length ??
      entry.context_length ??
      entry.context_window ??
      entry.max_context_length,
    maxOutput:
      entry.top_provider?.max_completion_tokens ?? entry.max_output_tokens ?? entry.max_tokens,
    thinksAdaptively: entry.capabilities?.thinking.types.adaptive.supported,
    runner: entry.max_model_len ? 'vLLM' : undefined,
  };
}

/**
 * Asks in the way of each kind of server at once. Silence or a refusal only means that the server
 * is of another kind.
 */
export async function probe(
  endpoint: Endpoint,
  config: ModelConfig,
  signal: AbortSignal,
): Promise<Probed> {
  const { baseUrl, model } = config;
  const root = baseUrl.replace(/\/v1(?=$|\?)/, '');
  const ask = <T>(url: string, schema: z.ZodType<T>): Promise<T | undefined> =>
    endpoint.lookUp(url, { signal, seconds: PROBE_SECONDS }).then(
      (answer) => schema.safeParse(answer).data,
      () => undefined,
    );
  const listed = async (url: string): Promise<ListedModel | undefined> =>
    ListedModel.safeParse((await ask(url, List))?.data.find(({ id }) => id === model)).data;
  // Ollama and LM Studio report the window only for a loaded model, and their default is often 4k.
  const loadWith = (url: string, body: object): Promise<unknown> =>
    endpoint
      .lookUp(url, { signal, seconds: config.firstTokenTimeout, body: { model, ...body } })
      .catch(traced('Loading the model'));

  const llamaCpp = async (): Promise<Probed | undefined> => {
    const window = (await ask(urlOf(root, '/props'), LlamaProps))?.default_generation_settings
      .n_ctx;
    return window ? { runner: 'llama.cpp', window } : undefined;
  };
  const ollama = async (mayLoad: boolean): Promise<Probed | undefined> => {
    const loaded = await ask(urlOf(root, '/api/ps'), OllamaLoaded);
    const entry = loaded?.models.find(({ name }) => name === model || name === `${model}:latest`);
    if (entry || !loaded || !mayLoad)
      return loaded && { runner: 'Ollama', window: entry?.context_length };
    await loadWith(urlOf(root, '/api/generate'), {});
    return ollama(false);
  };
  const lmStudio = async (mayLoad: boolean): Promise<Probed | undefined> => {
    const entry = await listed(urlOf(root, '/api/v0/models'));
    const window = entry?.loaded_context_length;
    if (window || !entry || !mayLoad) return entry && { runner: 'LM Studio', window };
    const messages = [{ role: 'user', content: 'Hi' }];
    await loadWith(urlOf(baseUrl, '/chat/completions'), { messages, max_tokens: 1 });
    return lmStudio(false);
  };
  // Anthropic lists an alias only under its dated name, but answers for either.
  const fromList = async (): Promise<Probed> =>
    factsOf(
      (await listed(endpoint.listUrl)) ??
        (endpoint.speaksMessages
          ? await ask(urlOf(baseUrl, `/models/${encodeURIComponent(model)}`), ListedModel)
          : undefined),
    );

  const provider = providerAt(baseUrl);
  if (provider?.name === 'OpenAI' || provider?.name === 'Azure') return {};
  const runners = provider?.service ? [] : [llamaCpp(), ollama(true), lmStudio(true)];
  const [fromModels, ...fromRunners] = await untilAborted(
    Promise.all([fromList(), ...runners]),
    signal,
  );
  return fromRunners.find((found) => found?.window) ?? fromRunners.find(Boolean) ?? fromModels;
}
