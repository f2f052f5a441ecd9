import type { FileReview } from '../changes/file-review';
import type { Content } from '../exec/place';
import type { Suite } from './suite';
import { holds, textOfFile } from './test-files';
import { idOf, type TestRun } from './trial';

/** Finds how a test file from elsewhere does on this content, which has it. One that does not load says nothing. */
export async function tryRivalTests(
  file: FileReview,
  content: Content,
  suite: Suite,
): Promise<'passes' | 'fails' | undefined> {
  const own = textOfFile(file);
  // A check without a runner is one test, which speaks for every file.
  const isOwn = (test: TestRun): boolean => holds(own, test) || (!test.runner && !test.path);
  const shared = new Set(suite.tests.filter(isOwn).map(({ group }) => group));
  // Only a runner that names files puts a new one in a group of its own.
  const except = suite.tests.flatMap(({ group, path }) =>
    path && !shared.has(group) ? group : [],
  );
  const run = async (): Promise<TestRun[]> => {
    const { tests, doubt } = await suite.run(content, { except: [...new Set(except)] });
    return doubt ? [] : tests.filter(isOwn);
  };
  const first = await run();
  const failing = new Set(
    first.filter(({ status, isCutShort }) => status === 'failed' && !isCutShort).map(idOf),
  );
  if (failing.size === 0)
    return first.length > 0 &&
      first.every(({ status }) => status === 'passed' || status === 'skipped')
      ? 'passes'
      : undefined;
  return (await run()).some((test) => test.status === 'failed' && failing.has(idOf(test)))
    ? 'fails'
    : undefined;
}
