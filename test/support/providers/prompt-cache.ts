import { hashOf, withoutMarkers } from './wire';

const LOOK_BACK_BLOCKS = 20;
const MACHINES = 8;

/**
 * From each provider's guide to caching. `least` is the shortest prefix that is cached, and `unit`
 * what a hit is rounded down to. `route` names the field that keeps a chat on one machine.
 */
const RULES = {
  anthropic: { least: 1024, needsMarkers: () => true },
  openai: { least: 1024, unit: 128, route: 'prompt_cache_key' },
  gemini: { least: 4096 },
  deepseek: { least: 64, unit: 64 },
  openrouter: {
    least: 1024,
    route: 'session_id',
    needsMarkers: (model) => /claude|qwen/.test(model),
  },
  gateway: { least: 1024, needsMarkers: (model) => /claude/.test(model) },
};

/** A provider's prompt cache. A token is four characters. */
export class PromptCache {
  private readonly stored = new Set();
  private requests = 0;

  static existsAt = (vendor) => vendor in RULES;

  use(vendor, body, blocks) {
    const { least, unit = 1, route, needsMarkers } = RULES[vendor];
    const machine = route ? (body[route] ?? this.requests++ % MACHINES) : '';
    let [key, input] = [hashOf([vendor, body.model, machine]), 0];
    const prefixes = blocks.map((block) => {
      const text = withoutMarkers(block);
      key = hashOf([key, text]);
      input += Math.ceil(text.length / 4);
      return { key, tokens: input, isMarked: text !== JSON.stringify(block) };
    });

    const isExplicit = needsMarkers?.(body.model);
    const isSearched = (_, index) =>
      !isExplicit ||
      prefixes.slice(index, index + LOOK_BACK_BLOCKS).some(({ isMarked }) => isMarked);
    const hit = prefixes.filter(isSearched).findLast((prefix) => this.stored.has(prefix.key));
    const kept = prefixes.filter(
      ({ tokens, isMarked }) => tokens >= least && (isMarked || !isExplicit),
    );
    for (const prefix of kept) this.stored.add(prefix.key);
    const cached = Math.floor((hit?.tokens ?? 0) / unit) * unit;
    return {
      input,
      cached,
      written: isExplicit ? (kept.at(-1)?.tokens ?? cached) - cached : undefined,
    };
  }
}
