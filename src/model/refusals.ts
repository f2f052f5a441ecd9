import * as z from 'zod';
import { redact } from '../util/secrets/redact';
import { oneLine, parseJson } from '../util/text';
import { type FaultKind, ModelError } from './errors';
import { isOverAllowance, isOverflow, windowIn } from './overflow';

/** What a server answered, in place of a reply. */
export interface Refusal {
  /** An error inside a stream has no status. */
  status?: number;
  body: string;
  /** The Retry-After header. */
  retryAfter?: string;
  hadNoKey?: boolean;
}

interface RefusalText extends Refusal {
  message: string;
}

interface RefusalRule {
  kind: FaultKind;
  applies(said: RefusalText): boolean;
  advice: string;
}

function matching(text: RegExp | undefined, ...statuses: number[]): RefusalRule['applies'] {
  return ({ status = 0, body }) => statuses.includes(status) || (text?.test(body) ?? false);
}

const isPage = (body: string): boolean => /^\s*<(!doctype|html|head|body|h1)/i.test(body);

const REFUSED = 'The server refused the request.';

// The first match wins. A status says little: a 403 can mean the key, the model, a quota or a policy.
const RULES: RefusalRule[] = [
  {
    kind: 'url',
    applies: matching(undefined, 407),
    advice: 'The proxy refused to pass the request on. Check its name and password.',
  },
  {
    kind: 'url',
    applies: ({ status, body }) => status === 403 && (isPage(body) || /firewall/i.test(body)),
    advice: 'A firewall or a proxy blocked the request. Check the base URL and the network.',
  },
  {
    kind: 'quota',
    applies: matching(
      /insufficient[_ ](quota|balance|credit|funds)|credit[_ ]balance|(spend|usage|budget|key|credit)[_ ]limits?[_ ](exceeded|reached)|API usage limits|budget (has been )?exceeded|budget_exceeded|PerDay|per.day(?!.*try again in [\d.]+m?s)|QuotaExceeded|(monthly|premium)[\w ]{0,30}(quota|allowance|limit)/i,
      402,
    ),
    advice: 'The quota or credit is spent. Add credit, or choose another model.',
  },
  {
    kind: 'overflow',
    applies: ({ message }) => isOverAllowance(message),
    advice:
      "The chat is larger than this account's allowance for a minute. Start a new chat, or raise the allowance.",
  },
  // This rule comes before the general one for overflow, because some rate limits speak of tokens.
  {
    kind: 'passing',
    applies: matching(/rate.?limit|slow_down|throttl|too many tokens, please wait/i, 429),
    advice: 'The server limits the rate of requests.',
  },
  {
    kind: 'policy',
    applies: ({ status = 0, body }) =>
      status < 500 && /data.policy|privacy settings|data retention|guardrail/i.test(body),
    advice:
      "The account's data policy rules this model out. Change the policy at the provider, or choose another model.",
  },
  {
    kind: 'policy',
    applies: matching(
      /unsupported_country|(country|region|location)[^"]{0,40}not supported|not available in your (country|region)/i,
    ),
    advice: 'The provider does not serve this region. Choose another provider.',
  },
  {
    kind: 'policy',
    applies: matching(
      /"(content_filter|content_policy_violation)"|moderation|content management policy/i,
    ),
    advice:
      "The provider's content filter refused the request. Reword it, or choose another model.",
  },
  {
    kind: 'policy',
    applies: matching(/SERVICE_DISABLED|API has not been used in project/),
    advice: "The API is turned off for this key's project. Turn it on at the provider.",
  },
  {
    kind: 'api',
    applies: matching(
      /(use|only (supported|available) (in|via|through)) (the )?\W?(\/?v1)?\/?responses/i,
    ),
    advice:
      'This model needs the Responses API. Set the API to auto or responses, on a server that has it.',
  },
  {
    kind: 'model',
    applies: ({ status = 0, message, body }) =>
      (status === 403 && /\bmodels?\b/i.test(message)) ||
      /model_access_denied|not allowed to access model|must be verified to use the model/.test(
        body,
      ),
    advice: 'This key may not use this model. Ask for access to it, or choose another.',
  },
  {
    kind: 'key',
    applies: matching(
      /invalid_api_key|no_db_connection|API.key.(not valid|invalid|expired)|pass a valid API key/i,
      401,
      403,
    ),
    advice: 'The server refused the API key. Enter a valid one.',
  },
  {
    kind: 'overflow',
    applies: ({ status, message, body }) => status === 413 || isOverflow(message, body),
    advice:
      "The chat does not fit the model's context window. Raise the window on the server, or start a new chat.",
  },
  {
    kind: 'no-tools',
    applies: matching(
      /(not|n't) support(ed)? (tool|function)|\btools?(?![.[\w]).{0,30}(not supported|unsupported)|support tool use|requires --(jinja|enable-auto-tool)|unsupported param(eter)?:? .?tools(?![.[])/i,
    ),
    advice: 'This model cannot call tools. Set the tool protocol to auto or text.',
  },
  {
    kind: 'request',
    applies: matching(/image input is not supported|support image input/),
    advice: 'This model takes no images.',
  },
  { kind: 'request', applies: matching(/Item with id '\w+' not found/), advice: REFUSED },
  {
    kind: 'model',
    applies: ({ status, message, body }) =>
      (status === 404 && !isPage(body) && /\bmodel\b/i.test(message)) ||
      /model_not_found|DeploymentNotFound|no endpoints found|(invalid|unknown|not a valid|no such) model|model(\W+[\w./:@-]+)?\W+(is |was |does )?not (found|exist)/i.test(
        body,
      ),
    advice: 'The server does not know this model. Choose one from its list.',
  },
  {
    kind: 'url',
    applies: matching(undefined, 301, 302, 303, 307, 308, 404, 405),
    advice: 'No model API answers at this address. Check the base URL; most end in /v1.',
  },
  {
    // LiteLLM answers this way when it has no database.
    kind: 'passing',
    applies: ({ hadNoKey, body }) => Boolean(hadNoKey) && body === 'Internal Server Error',
    advice: 'The server failed. No API key is set, and some gateways fail without one.',
  },
  { kind: 'passing', applies: matching(undefined, 408, 409), advice: 'The server was busy.' },
  {
    kind: 'request',
    applies: ({ status, body }) =>
      status === undefined && /"invalid_request_error"|"code":\s*"?400\b/.test(body),
    advice: REFUSED,
  },
];

const Detail = z.object({
  message: z.string(),
  metadata: z.object({ raw: z.string() }).optional().catch(undefined),
});
const Wrapper = z.object({ error: z.unknown().optional(), detail: z.unknown().optional() });

/** Servers put their message in `error`, in `detail` or at the top; gateways add the upstream one. */
function messageIn(json: unknown): string | undefined {
  if (typeof json === 'string' || json === undefined) return json;
  const detail = Detail.safeParse(json).data;
  if (!detail) {
    const wrapper = Wrapper.safeParse([json].flat()[0]).data;
    return messageIn(wrapper?.error ?? wrapper?.detail);
  }
  const raw = detail.metadata?.raw;
  return raw ? `${detail.message}: ${messageIn(parseJson(raw)) ?? raw}` : detail.message;
}

function describePage(html: string): string {
  const title = /<(?:title|h1)[^>]*>([^<]{1,200})</i.exec(html)?.[1]?.trim();
  return title ? `a web page, "${title}"` : 'a web page';
}

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

function waitAskedFor({ retryAfter, body }: Refusal): number | undefined {
  if (retryAfter) {
    const isSeconds = /^[\d.]+$/.test(retryAfter);
    const ms = isSeconds ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now();
    if (!Number.isNaN(ms)) return Math.max(0, ms);
  }
  const stated =
    /(?:"retryDelay":\s*"|try again in |retry (?:in|after) )((?:\d+(?:\.\d+)? ?(?:ms|s|m|h))+)/i.exec(
      body,
    )?.[1];
  return stated
    ?.toLowerCase()
    .match(/[\d.]+ ?[a-z]+/g)
    ?.reduce(
      (ms, part) => ms + Number.parseFloat(part) * (UNIT_MS[part.replace(/[\d. ]/g, '')] ?? 0),
      0,
    );
}

/** Names the true cause of a refusal, and what to do about it. */
export function classify(refusal: Refusal): ModelError {
  const { status, body, hadNoKey } = refusal;
  const message = isPage(body) ? describePage(body) : (messageIn(parseJson(body)) ?? body);
  const rule = RULES.find(({ applies }) => applies({ ...refusal, message }));
  if (rule?.kind === 'key' && hadNoKey) {
    return new ModelError('key', 'This server needs an API key, and none is set.');
  }
  const isTransient = status === undefined || status >= 500;
  const advice = rule?.advice ?? (isTransient ? 'The server failed.' : REFUSED);
  return new ModelError(
    rule?.kind ?? (isTransient ? 'passing' : 'request'),
    `${advice} It said: ${oneLine(redact(`${status ?? ''} ${message}`), 400)}`,
    {
      body: `${message} ${body}`,
      retryAfterMs: waitAskedFor(refusal),
      window: windowIn(`${message} ${body}`),
    },
  );
}

/** Classifies an error that arrives as an event of a stream. */
export function classifyEvent(error: unknown): ModelError {
  return classify({ body: typeof error === 'string' ? error : JSON.stringify(error) });
}
