import { Problem } from '../util/errors';
import { redact } from '../util/secrets';
import { oneLine } from '../util/text';

export type FaultKind =
  | 'key'
  | 'quota'
  | 'model'
  | 'url'
  | 'overflow'
  | 'no-tools'
  | 'request'
  /** A fault that may be gone on the next try. */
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

interface FaultRule {
  kind: FaultKind;
  statuses?: number[];
  text?: RegExp;
  advice: string;
}

const OVERFLOW_WORDINGS = [
  'context_length_exceeded',
  'exceed_context_size',
  'exceeds the (available )?context',
  'exceed the configured limit',
  'maximum context length',
  'prompt (is )?too long',
  'request_too_large',
  'input token count.*exceeds the maximum',
  'too large for model with',
  '(greater|longer) than the context length',
  'cannot truncate prompt',
  'context size has been exceeded',
  'reached context length',
  'trying to keep the first',
  'no user query found',
];

// The first match wins. Rate limits precede overflow, because some of them speak of tokens.
const FAULT_RULES: FaultRule[] = [
  {
    kind: 'quota',
    statuses: [402],
    text: /insufficient_quota|credit_balance_exhausted|_(spend|usage)_limit_exceeded|PerDay/,
    advice: 'The quota or credit is spent. Add credit, or choose another model.',
  },
  {
    kind: 'passing',
    statuses: [429],
    text: /rate_limit|slow_down/,
    advice: 'The server limits the rate of requests.',
  },
  {
    kind: 'key',
    statuses: [401, 403],
    text: /invalid_api_key|API key not valid/,
    advice: 'The server refused the API key. Enter a valid one.',
  },
  {
    kind: 'overflow',
    statuses: [413],
    text: new RegExp(OVERFLOW_WORDINGS.join('|'), 'i'),
    advice:
      "The chat does not fit the model's context window. Raise the window on the server, or start a new chat.",
  },
  {
    kind: 'no-tools',
    text: /(not|n't) support(ed)? (tool|function)|tools?\b.{0,30}(not supported|unsupported)|support tool use|requires --(jinja|enable-auto-tool)|unsupported param(eter)?:? .?tools/i,
    advice: 'This model cannot call tools. Set the tool protocol to auto or text.',
  },
  {
    kind: 'model',
    text: /model_not_found|(invalid|unknown|not a valid|no such) model|model.{0,80}(not found|not exist)/i,
    advice: 'The server does not know this model. Choose one from its list.',
  },
  {
    kind: 'url',
    statuses: [301, 302, 307, 308, 404, 405],
    advice: 'No model API answers at this address. Check the base URL; most end in /v1.',
  },
  { kind: 'request', text: /image input is not supported/, advice: 'This model takes no images.' },
  { kind: 'passing', statuses: [408, 409], advice: 'The server was busy.' },
];

export interface ServerFault {
  /** Absent for an error inside a stream. */
  status?: number;
  message: string;
  body: string;
  /** The Retry-After header. */
  retryAfter?: string;
}

export function classify({ status, message, body, retryAfter }: ServerFault): ModelError {
  const text = `${message} ${body}`;
  const rule = FAULT_RULES.find(
    ({ statuses, text: pattern }) => statuses?.includes(status ?? 0) || pattern?.test(text),
  );
  const isTransient = status === undefined || status >= 500;
  const advice =
    rule?.advice ?? (isTransient ? 'The server failed.' : 'The server refused the request.');
  const window = /(?:"n_ctx":\s*|maximum context length is )(\d+)/.exec(text)?.[1];
  return new ModelError(
    rule?.kind ?? (isTransient ? 'passing' : 'request'),
    `${advice} It said: ${oneLine(message, 400)}`,
    {
      body: text,
      retryAfterMs: waitAskedFor(retryAfter, body),
      window: window ? Number(window) : undefined,
    },
  );
}

function waitAskedFor(header: string | undefined, body: string): number | undefined {
  const stated = header ?? /"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1];
  if (!stated) return undefined;
  const ms = /^[\d.]+$/.test(stated) ? Number(stated) * 1000 : Date.parse(stated) - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}

export function brokenStream(what: string): ModelError {
  return new ModelError('passing', `The server's reply was ${what}.`);
}
