import { load } from '../../util/lazy/load';
import type { TestResult } from '../runners/runner';
import type { RunnerReport } from './report';

const SUITE = /^testsuites?$/;
const TEXTS = ['failure', 'error', 'system-out'];

/** Returns undefined for XML of any other kind. */
export function readJUnit(xml: string): RunnerReport | undefined {
  const tests: TestResult[] = [];
  const open: string[] = [];
  let [test, root, isWhole]: [TestResult?, string?, boolean?] = [];
  const parser = new (load('xml').Parser)(
    {
      onopentag(tag, { name = '', classname, file, line, message, status }) {
        root ??= tag;
        open.push(tag);
        if (tag === 'testcase') {
          test = {
            name: classname && !name.startsWith(classname) ? `${classname} › ${name}` : name,
            status: /^(notrun|disabled|skipped)$/.test(status ?? '') ? 'skipped' : 'passed',
            file,
            group: file ? undefined : classname,
            line: Number(line) || undefined,
          };
          tests.push(test);
        } else if (test && (tag === 'failure' || tag === 'error')) {
          Object.assign(test, { status: 'failed', message });
        } else if (test?.status === 'passed' && tag === 'skipped') {
          test.status = 'skipped';
        }
      },
      ontext(text) {
        if (test?.status === 'failed' && TEXTS.includes(open.at(-1) ?? ''))
          test.trace = (test.trace ?? '') + text;
      },
      onclosetag(tag, isImplied) {
        open.pop();
        if (tag === 'testcase') test = undefined;
        isWhole = open.length === 0 && (!isImplied || tests.length === 0);
      },
    },
    { xmlMode: true },
  );
  parser.end(xml);
  if (!SUITE.test(root ?? '')) return undefined;
  // Some runners, such as CTest, give only one word as the message, and then all that the test printed.
  for (const one of tests) {
    if (!one.trace?.trim() || one.message?.includes(' ')) continue;
    one.trace = one.trace
      .split('\n')
      .filter((line) => !/\b(PASS(ED)?|OK)\b/.test(line))
      .join('\n');
    one.message = one.trace;
  }
  return { tests, ending: isWhole ? undefined : 'cut' };
}
