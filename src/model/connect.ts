import { chatCompletions } from './chat-completions';
import { isOpenAi, type ModelConfig } from './config';
import { Endpoint } from './endpoint';
import type { Model, Usage } from './model';
import { responses } from './responses';
import { withToolProtocol } from './tool-protocol';
import { probeWindow } from './window';

// Long enough to span quick turns, and short enough to notice a restarted server.
const WINDOW_KEPT_MS = 60_000;

function priced(usage: Usage | undefined, price: ModelConfig['price']): Usage | undefined {
  if (!usage || !price || usage.cost !== undefined) return usage;
  const { input, output, cached = input } = price;
  const perMillion =
    (usage.input - usage.cached) * input + usage.cached * cached + usage.output * output;
  return { ...usage, cost: perMillion / 1e6 };
}

export function apiOf({ api, baseUrl }: ModelConfig): 'chat' | 'responses' {
  if (api !== 'auto') return api;
  return isOpenAi(baseUrl) ? 'responses' : 'chat';
}

export function connect(config: ModelConfig): Model {
  const endpoint = new Endpoint(config);
  const wire = apiOf(config) === 'responses' ? responses : chatCompletions;
  const complete = withToolProtocol(wire(endpoint, config), config.toolProtocol);
  let known: { window: number; at: number } | undefined;
  return {
    name: config.model,
    async complete(request) {
      const reply = await complete(request);
      return { ...reply, usage: priced(reply.usage, config.price) };
    },
    async contextWindow(signal) {
      if (known && Date.now() - known.at < WINDOW_KEPT_MS) return known.window;
      const window = await probeWindow(endpoint, config, signal);
      known = window ? { window, at: Date.now() } : undefined;
      return window;
    },
  };
}
