// Shorter keys are placeholders for local servers, such as "ollama", and also ordinary words.
const MIN_SECRET_LENGTH = 12;

export const REDACTED = '[redacted]';

const secrets = new Set<string>();
const keys = new Set<string>();

/** With any quote or backslash escaped. */
function inJson(secret: string): string {
  return JSON.stringify(secret).slice(1, -1);
}

/** Keeps it out of whatever is shown, logged or sent to the model. */
export function registerSecret(secret: string | undefined): void {
  if (secret && secret.length >= MIN_SECRET_LENGTH) secrets.add(secret).add(inJson(secret));
}

/** A secret of Redline's own, which no child process gets either. */
export function registerKey(key: string | undefined): void {
  registerSecret(key);
  if (key && secrets.has(key)) keys.add(key);
}

export function holdsKey(text: string): boolean {
  return [...keys].some((key) => text.includes(key));
}

export function redact(text: string): string {
  let redacted = text;
  for (const secret of secrets) redacted = redacted.replaceAll(secret, REDACTED);
  return redacted;
}

/** Redacts every string inside a JSON value. */
export function redactValue<T>(value: T): T {
  if (secrets.size === 0) return value;
  const json = JSON.stringify(value);
  let redacted = json;
  for (const secret of secrets) redacted = redacted.replaceAll(inJson(secret), REDACTED);
  return redacted === json ? value : JSON.parse(redacted);
}
