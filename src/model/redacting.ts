import { knownCount } from '../util/secrets/known';
import { PieceRedactor } from '../util/secrets/pieces';
import { redact, redactValue } from '../util/secrets/redact';
import type { Model, ModelRequest } from './model';

const clean = new WeakMap<object, { known: number; value: unknown }>();

/**
 * Each step sends the same messages again, so a message is redacted anew only after a new secret
 * becomes known.
 */
function cleaned<T extends object>(value: T): T {
  const earlier = clean.get(value);
  if (earlier?.known === knownCount()) return earlier.value as T;
  const redacted = redactValue(value);
  clean.set(value, { known: knownCount(), value: redacted });
  return redacted;
}

/**
 * Wraps a model so that no secret goes to it or streams from it. That holds for rule files too, and
 * for a chat that was logged before the secret was known. The model's calls stay whole, since they
 * are bound for files.
 */
export function redacting(model: Model): Model {
  return {
    name: model.name,
    refusesOverflow: model.refusesOverflow,
    contextWindow: (signal) => model.contextWindow(signal),
    async complete(request) {
      const channels = { reasoning: new PieceRedactor(), text: new PieceRedactor() };
      const pass: ModelRequest['onDelta'] = (channel, text) => {
        if (text) request.onDelta(channel, text);
      };
      const reply = await model.complete({
        ...request,
        system: redact(request.system),
        messages: request.messages.map(cleaned),
        tools: request.tools.map(cleaned),
        onDelta: (channel, delta) => pass(channel, channels[channel].add(delta)),
      });
      // After a fault, what is held back may be half of a secret, and so is dropped.
      for (const channel of ['reasoning', 'text'] as const) pass(channel, channels[channel].end());
      return reply;
    },
  };
}
