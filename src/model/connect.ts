import { chatCompletions } from './chat-completions';
import type { ModelConfig } from './config';
import { Endpoint } from './endpoint';
import type { Model } from './model';

export function connect(config: ModelConfig): Model {
  const endpoint = new Endpoint(config);
  return {
    name: config.model,
    complete: chatCompletions(endpoint, config),
    contextWindow: async () => undefined,
  };
}
