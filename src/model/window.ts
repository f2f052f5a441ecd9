import * as z from 'zod';
import { untilAborted } from '../util/async';
import { traced } from '../util/trace';
import { isOpenAi, type ModelConfig } from './config';
import type { Endpoint } from './endpoint';

const PROBE_SECONDS = 3;
const Tokens = z.int().min(256).optional().catch(undefined);

const LlamaProps = z.object({ default_generation_settings: z.object({ n_ctx: Tokens }) });
const OllamaLoaded = z.object({
  models: z.array(z.object({ name: z.string(), context_length: Tokens })),
});
const Catalogue = z.object({
  data: z.array(
    z.object({
      id: z.string(),
      loaded_context_length: Tokens,
      max_model_len: Tokens,
      context_length: Tokens,
      context_window: Tokens,
    }),
  ),
});

/** The window that the server really gives this model, which is often less than it was trained for. */
export async function probeWindow(
  endpoint: Endpoint,
  config: ModelConfig,
  signal: AbortSignal,
): Promise<number | undefined> {
  const { baseUrl, model } = config;
  if (isOpenAi(baseUrl)) return undefined;
  const root = baseUrl.replace(/\/v1$/, '');
  const ask = async <T>(url: string, schema: z.ZodType<T>): Promise<T | undefined> =>
    endpoint.lookUp(url, { signal, seconds: PROBE_SECONDS }).then(
      (answer) => schema.safeParse(answer).data,
      () => undefined,
    );

  const fromCatalogue = async (url: string): Promise<number | undefined> => {
    const entry = (await ask(url, Catalogue))?.data.find(({ id }) => id === model);
    return (
      entry?.loaded_context_length ??
      entry?.max_model_len ??
      entry?.context_length ??
      entry?.context_window
    );
  };
  const fromOllama = async (mayLoad: boolean): Promise<number | undefined> => {
    const loaded = await ask(`${root}/api/ps`, OllamaLoaded);
    const entry = loaded?.models.find(({ name }) => name === model || name === `${model}:latest`);
    if (entry || !loaded || !mayLoad) return entry?.context_length;
    // Ollama tells only for a loaded model, and silently drops what does not fit.
    const loading = { signal, seconds: config.firstTokenTimeout, body: { model } };
    await endpoint.lookUp(`${root}/api/generate`, loading).catch(traced('Loading the model'));
    return fromOllama(false);
  };

  const answers = Promise.all([
    ask(`${root}/props`, LlamaProps).then((props) => props?.default_generation_settings.n_ctx),
    fromOllama(true),
    fromCatalogue(`${root}/api/v0/models`),
    fromCatalogue(`${baseUrl}/models`),
  ]);
  return (await untilAborted(answers, signal)).find(Boolean);
}
