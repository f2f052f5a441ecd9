const CODE = /"(?:code|type)":\s*"[^"]*(?:context_(?:length|size|window)|request_too_large)/i;
const TOO_MUCH =
  /exceed|too (long|large|big|many)|(greater|longer|larger|more|less|fewer) than|over the|overflow|beyond|reduce the|not fit|reached|maximum context|truncate|at most|must be <=/i;
const THE_WINDOW = /context|prompt|max_model_len|max_seq_len/i;
const THE_REQUEST = /input|request|conversation|message|sequence|history|tokens/i;
const A_SIZE = /token|length|too (long|large|big)/i;
// These refusals are about a limit on time, which Go calls a context, or on one field.
const SOMETHING_ELSE =
  /context (deadline|cancel)|time(d )?out|took too long|concurren|(string|array) too long|\bimage\b|characters/i;
const ONLY_THE_OUTPUT = /max_?(completion_|output_?)?tokens/i;
// Ollama drops the oldest messages, and a chat template may then miss the user's.
const DROPPED = /no user query found|trying to keep the first/i;

const LIMITS = [
  /"n_ctx":\s*(\d+)/,
  /> (\d{4,})/,
  /(?:limit|maximum|allowed|context (?:length|size|window)|<=)(?:(?!\b(?:by|but|got|requested)\b)[^\d.]){0,30}(\d{4,})/i,
];

const withoutCommas = (text: string): string => text.replace(/(?<=\d),(?=\d{3}\b)/g, '');

/** Some refusals only state the limit, and a number of tokens above it. */
function namesLargerSize(message: string): boolean {
  const limit = windowIn(message) ?? Number.POSITIVE_INFINITY;
  const sizes = withoutCommas(message).match(/(?<![\w-])\d{4,}(?![\w-])/g) ?? [];
  return /token/i.test(message) && sizes.some((size) => Number(size) > limit);
}

/** Whether a refusal says, in whatever words, that the request is too large for the model. */
export function isOverflow(message: string, body: string): boolean {
  if (CODE.test(body) || DROPPED.test(message)) return true;
  if (!(TOO_MUCH.test(message) || namesLargerSize(message)) || SOMETHING_ELSE.test(message))
    return false;
  if (THE_WINDOW.test(message)) return true;
  const isOfOutput = ONLY_THE_OUTPUT.test(message) && !/\binputs?\b/i.test(message);
  return THE_REQUEST.test(message) && A_SIZE.test(message) && !isOfOutput;
}

/** A request that is larger than a whole minute's allowance never passes, however long it waits. */
export function isOverAllowance(message: string): boolean {
  const [, limit, requested] = /Limit:? (\d+), Requested:? (\d+)/i.exec(message) ?? [];
  return Number(requested) > Number(limit) && /token/i.test(message);
}

/** Returns the limit in tokens that an overflow refusal names. */
export function windowIn(text: string): number | undefined {
  const plain = withoutCommas(text);
  const found = LIMITS.map((pattern) => pattern.exec(plain)?.[1]).find(Boolean);
  return found && !/\bbytes\b/.test(text) ? Number(found) : undefined;
}
