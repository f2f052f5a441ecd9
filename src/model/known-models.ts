import type { PriceCalculation } from '@pydantic/genai-prices';
import { load } from '../util/lazy/load';
import { trace } from '../util/trace';
import type { ModelConfig } from './config';
import { familyOf } from './family';
import type { Usage } from './model';
import { newerModels } from './newer-models';

type ModelAddress = Pick<ModelConfig, 'baseUrl' | 'model'>;

// From GPT-5 on, the stated window includes this much that only output may use.
const GPT_OUTPUT_SHARE = 128_000;
const MAKERS = {
  gpt: 'openai',
  claude: 'anthropic',
  gemini: 'google',
  deepseek: 'deepseek',
  qwen: 'qwen',
};

/**
 * Yields the model's entries in the price table: at this server, at its maker, and at OpenRouter.
 */
function* entriesOf(
  { baseUrl, model }: ModelAddress,
  usage: Record<string, number>,
): Generator<PriceCalculation> {
  const { name } = familyOf(model);
  // The table takes tens of milliseconds to load, and knows no private server's own names.
  if (!name && !baseUrl.startsWith('https:')) return;
  // A tag such as :8b names a model that someone runs themselves.
  if (/:(\d+(\.\d+)?b|latest)/i.test(model)) return;
  const { calcPrice } = load('prices');
  const bare = model.replace(/^.*\//, '');
  // Bedrock puts a region and the maker before the name.
  const unhosted = bare.replace(/^.*anthropic\./, '');
  const places = [
    [model, { providerApiUrl: baseUrl }],
    [bare, { providerApiUrl: baseUrl }],
    [bare, {}],
    [bare, { providerId: 'aws' }],
    [unhosted, {}],
    [unhosted, { provider: newerModels() }],
    [`${name && MAKERS[name]}/${bare}`, { providerId: 'openrouter' }],
  ] as const;
  for (const [id, place] of places) {
    const entry = calcPrice(usage, id, place);
    if (entry) yield entry;
  }
}

/** How many tokens the model can read. */
export function knownWindow(named: ModelAddress): number | undefined {
  const { name, version = 0 } = familyOf(named.model);
  for (const { model } of entriesOf(named, {})) {
    const window = model.context_window;
    if (!window) continue;
    const isShared = name === 'gpt' && version >= 5 && window > 2 * GPT_OUTPUT_SHARE;
    return isShared ? window - GPT_OUTPUT_SHARE : window;
  }
  return undefined;
}

/** Returns the cost at the list price, in US dollars. */
export function knownCost(named: ModelAddress, usage: Usage): number | undefined {
  if (named.model.endsWith(':free')) return 0;
  try {
    const [entry] = entriesOf(named, {
      input_tokens: usage.input,
      output_tokens: usage.output,
      cache_read_tokens: usage.cached,
      cache_write_tokens: usage.cacheWrites ?? 0,
    });
    return entry?.total_price;
  } catch (error) {
    // The table refuses counts that do not add up, and the reply is still good.
    trace('Pricing a reply', error);
    return undefined;
  }
}
