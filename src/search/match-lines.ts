import { createContext, Script } from 'node:vm';
import { decode } from '../text/encoding';
import { bareLines } from '../text/lines';
import { hasCode, messageOf, Problem } from '../util/errors';
import type { FileState } from '../workspace/workspace';
import { excerpt, type Match } from './engine';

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
export function lineMatcher(pattern: string, around: number): LineMatcher {
  const regex = compile(pattern);
  const context = createContext({ work: () => {} });
  const script = new Script('work()');
  return (path, state, encoding) => {
    const lines = state.kind === 'file' ? bareLines(decode(state.bytes, encoding)?.text ?? '') : [];
    context.work = (): Match[] => {
      const places = lines.map((text) => text.search(regex));
      return lines.flatMap((text, index): Match[] => {
        const at = places[index] ?? -1;
        const isNear = (): boolean =>
          places
            .slice(Math.max(0, index - around), index + around + 1)
            .some((place) => place !== -1);
        if (at === -1 && (around === 0 || !isNear())) return [];
        return [
          { path, line: index + 1, text: excerpt(text, at), ...(at === -1 && { isContext: true }) },
        ];
      });
    };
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
