import { Problem } from '../util/errors';
import { redact } from '../util/secrets/redact';

export type FaultKind =
  | 'key'
  | 'quota'
  | 'model'
  | 'url'
  /** A rule of the account or the provider, such as a data policy, forbids the request. */
  | 'policy'
  /** The model needs the Responses API. */
  | 'api'
  | 'overflow'
  | 'no-tools'
  | 'request'
  /** The fault may be gone on the next try. */
  | 'passing';

export class ModelError extends Problem {
  constructor(
    readonly kind: FaultKind,
    message: string,
    readonly detail: { body?: string; retryAfterMs?: number; window?: number } = {},
  ) {
    super(redact(message));
  }
}

export function brokenStream(what: string): ModelError {
  return new ModelError('passing', `The server's reply was ${what}.`);
}

// No token stands for this many characters on average.
const MAX_CHARS_PER_TOKEN = 16;

/** A server that shifts its context lets a model repeat itself for ever. */
export function refuseRunaway(chars: number, window = Number.POSITIVE_INFINITY): void {
  if (chars <= window * MAX_CHARS_PER_TOKEN) return;
  throw new ModelError(
    'request',
    'The reply grew far past the whole context window, so it was cut off. The model is probably repeating itself: try again, or set an output limit.',
  );
}
