import type { ModelInfo, Provider } from '@pydantic/genai-prices';

/** Prices are in US dollars for a million tokens. */
type Prices = [input: number, output: number, cached: number];

// These came out after the last release of the table. Drop each once the table has it.
const MODELS: Record<string, Prices> = {
  'claude-sonnet-5-6': [2, 10, 0.1],
  'claude-opus-5-6': [4, 20, 0.2],
  'claude-fable-5-2': [8, 40, 0.2],
  'claude-mythos-5-1': [10, 50, 0.25],
  'claude-mythos-5-2': [8, 40, 0.2],
  'gpt-6-1-terra': [1, 5, 0.05],
  'gpt-6-2-sol': [2, 10, 0.1],
  'gpt-6-2-astra': [8, 40, 0.4],
  'gpt-6-3-astra': [8, 40, 0.4],
};
const CACHE_WRITE_FACTOR = 1.25;
// GPT costs more once a prompt has this many tokens.
const LONG_PROMPT = 272_000;

function entryOf([id, [input, output, cached]]: [string, Prices]): ModelInfo {
  const isGpt = id.startsWith('gpt');
  const price = (base: number, factor: number) =>
    isGpt ? { base, tiers: [{ start: LONG_PROMPT, price: base * factor }] } : base;
  return {
    id,
    match: { regex: `^${id.replaceAll('-', '[.-]')}(?![.\\d]|-\\d(?!\\d))` },
    context_window: isGpt ? 1_050_000 : 1_000_000,
    prices: {
      input_mtok: price(input, 2),
      output_mtok: price(output, 1.5),
      cache_read_mtok: price(cached, 2),
      cache_write_mtok: price(input * CACHE_WRITE_FACTOR, 2),
    },
  };
}

export function newerModels(): Provider {
  return {
    id: 'newer',
    name: 'Newer',
    api_pattern: '',
    models: Object.entries(MODELS).map(entryOf),
  };
}
