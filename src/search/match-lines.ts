import { createContext, Script } from 'node:vm';
import { decode } from '../text/encoding';
import { bareLines } from '../text/lines';
import { hasCode, messageOf, Problem } from '../util/errors';
import { clipEnd } from '../util/text';
import type { FileState } from '../workspace/workspace';
import { MAX_MATCH_CHARS, type Match } from './engine';

const TIME_LIMIT_MS = 1000;

export type LineMatcher = (path: string, state: FileState, encoding: string | undefined) => Match[];

function compile(pattern: string): RegExp {
  const ignoresCase = pattern.startsWith('(?i)');
  try {
    return new RegExp(ignoresCase ? pattern.slice(4) : pattern, ignoresCase ? 'i' : '');
  } catch (error) {
    throw new Problem(`The pattern is not a valid regex: ${messageOf(error)}`);
  }
}

/** Searches files that ripgrep cannot see. Only a script can be stopped when a regex runs away. */
export function lineMatcher(pattern: string): LineMatcher {
  const regex = compile(pattern);
  const context = createContext({ work: () => {} });
  const script = new Script('work()');
  return (path, state, encoding) => {
    const lines = state.kind === 'file' ? bareLines(decode(state.bytes, encoding)?.text ?? '') : [];
    context.work = (): Match[] =>
      lines.flatMap((text, index) =>
        regex.test(text)
          ? [{ path, line: index + 1, text: clipEnd(text.trimEnd(), MAX_MATCH_CHARS) }]
          : [],
      );
    try {
      return script.runInContext(context, { timeout: TIME_LIMIT_MS });
    } catch (error) {
      if (hasCode(error, 'ERR_SCRIPT_EXECUTION_TIMEOUT')) {
        throw new Problem('The pattern takes too long. Avoid nested repeats such as (a+)+.');
      }
      throw error;
    }
  };
}
