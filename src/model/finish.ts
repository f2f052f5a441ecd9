import { oneLine } from '../util/text';
import { brokenStream, ModelError } from './errors';

const WHOLE = /^(stop|end|eos|eog|complete|finish|done|normal|success|tool|function_call$)/i;
const FILTERED =
  /content.?filter|refusal|safety|recitation|prohibited|blocklist|sensitive|guardrail/i;
const BROKEN = /error|abort|cancel|insufficient_system_resource|malformed|schema/i;

/**
 * Reads why a reply ended, in any protocol's words. A reason that is not known to mean a whole
 * reply counts as a cut. Throws if the reason leaves nothing to go on from.
 */
export function isCutBy(reason: string, explanation?: string): boolean {
  if (BROKEN.test(reason)) throw brokenStream(`broken off (${reason})`);
  if (FILTERED.test(reason)) {
    throw new ModelError(
      'policy',
      `The provider's content filter ended the reply (${reason}). Reword the request, or choose another model.${explanation ? ` It said: ${oneLine(explanation, 400)}` : ''}`,
    );
  }
  return !WHOLE.test(reason);
}
