import { rustTestsIn } from '../checks/runners/cargo';
import { goTestsIn } from '../checks/runners/go';
import { SCRIPT } from '../checks/runners/runner';
import { isCode, isTestFile } from '../workspace/file-kinds';

const SUPPORT =
  /(^|\/)(testdata|fixtures|__(fixtures|mocks|snapshots)__)\/|(^|\/)conftest\.py$|\.test-d\.ts$/;

const DECLARES_IN_SCRIPT =
  /^[ \t]*(await )?(test|it|describe|suite)(\.\w+)*\s*[(`]|['"](node:test|tape|tap)['"]/m;
const DECLARES_IN_PYTHON = /^[ \t]*(async )?def test|^class Test/m;
const SURELY_TESTS =
  /(^|\/)(tests?|testdata|__\w+__)\/|^(spec|fixtures)\/|\.(test|spec|test-d)\.\w+$|_test\.go$|(^|\/)((conftest|tests?)\.\w+|test[_-][^/]*)$/;
const INLINE_MODULE = /^#\[cfg\(test\)\]\s*\n(#\[.*\n)*(pub )?mod \w+ \{[\s\S]*?^\}/m;

/**
 * Whether a file is a test, or is used only by tests. A name such as `src/spec/parser.js` says too
 * little by itself.
 */
export function servesTests(path: string, text: string): boolean {
  if (!isTestFile(path) && !SUPPORT.test(path)) return false;
  const isPlain = SURELY_TESTS.test(path) || !/\.([cm]?[jt]sx?|py|go|rs)$/.test(path);
  return isPlain || DECLARES_IN_SCRIPT.test(text) || DECLARES_IN_PYTHON.test(text);
}

/** Whether a file declares tests, as opposed to being a helper or a fixture. */
export function declaresTests(path: string, text: string): boolean {
  if (SUPPORT.test(path) || !isCode(path)) return false;
  if (path.endsWith('.rs'))
    return /(^|\/)tests\/\w[\w-]*\.rs$/.test(path) || rustTestsIn(text).length > 0;
  if (path.endsWith('.go')) return goTestsIn(text).length > 0;
  if (path.endsWith('.py')) return DECLARES_IN_PYTHON.test(text);
  if (!SCRIPT.test(path)) return /test|spec/i.test(path.slice(path.lastIndexOf('/') + 1));
  const isBareScript = /\b(assert|throw)\b/.test(text) && !/\bexports?\b/.test(text);
  return /[._-](test|spec)\.\w+$/.test(path) || DECLARES_IN_SCRIPT.test(text) || isBareScript;
}

/** Returns the lines, counted from 0, of the tests that a Rust file has beside its code. */
export function inlineTestsIn(
  path: string,
  lines: string[],
): [start: number, end: number] | undefined {
  const text = path.endsWith('.rs') ? lines.join('').replaceAll('\r', '') : '';
  const found = INLINE_MODULE.exec(text);
  if (!found) return undefined;
  const start = text.slice(0, found.index).split('\n').length - 1;
  return [start, start + found[0].split('\n').length];
}
