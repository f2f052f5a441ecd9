import { createHash } from 'node:crypto';

export const sse = (event) => `data: ${JSON.stringify(event)}\n\n`;
export const named = (event) => `event: ${event.type}\n${sse(event)}`;

export function halves(text) {
  const middle = text.length >> 1;
  return [text.slice(0, middle), text.slice(middle)];
}

export const hashOf = (value) => createHash('sha256').update(JSON.stringify(value)).digest('hex');

/** As a provider seals reasoning: only the model that wrote it takes it back, and only whole. */
export const signatureOf = (model, thought) => hashOf([model, thought]);

export const withoutMarkers = (value) =>
  JSON.stringify(value, (key, inner) => (key === 'cache_control' ? undefined : inner));

export const markersIn = (body) => JSON.stringify(body).split('"cache_control":').length - 1;

export function unknownField(object, known) {
  const field = Object.keys(object).find((name) => !known.split(' ').includes(name));
  return field && `${field}: Extra inputs are not permitted`;
}

export function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

export const isToolName = (name) => /^[\w-]{1,64}$/.test(name);

/** The first of these that is a complaint. */
export const first = (...complaints) => complaints.flat().find(Boolean);
