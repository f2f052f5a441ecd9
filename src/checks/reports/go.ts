import { blocksOf, type FailureText, type ReportReader } from './reader';

const PACKAGE = /^(ok|FAIL|\?) *\t(\S+)(.*)/;

interface Test extends FailureText {
  state?: string;
}

/** Returns the tests of one package. A test that only holds other tests is not counted. */
function testsIn(lines: string[]): Test[] {
  const tests = new Map<string, Test>();
  let open: Test | undefined;
  for (const line of lines) {
    const [, state, name] =
      /^(?: *--- (PASS|FAIL|SKIP):|=== (?:RUN|CONT|NAME)) +(\S+)/.exec(line) ?? [];
    if (name) {
      open = tests.get(name) ?? { name, lines: [] };
      open.state = state ?? open.state;
      tests.set(name, open);
    } else if (!/^(PASS|FAIL|exit status \d+)$|^=== /.test(line)) {
      open?.lines.push(line);
    }
  }
  const parents = new Set<string>();
  for (const { name, state } of tests.values()) {
    const parent = tests.get(name.slice(0, Math.max(0, name.lastIndexOf('/'))));
    if (parent && (parent.state !== 'FAIL' || state === 'FAIL')) parents.add(parent.name);
  }
  return [...tests.values()].filter(({ name }) => !parents.has(name));
}

/** Go names a file without its folder, which is the end of the package's name. */
function asBlock({ name, lines }: FailureText, goPackage: string): FailureText {
  const stack = lines.findIndex((line) => /^goroutine \d+/.test(line));
  return {
    name,
    message: lines.slice(0, stack === -1 ? undefined : stack),
    lines: lines.map((line) => line.replace(/^\s+(?=[\w.-]+\.go:\d)/, ` ${goPackage}/`)),
  };
}

/** Without -v, go test reports only packages, and does not say that a test was skipped. */
export const readGo: ReportReader = (lines) => {
  const ofPackages = { passed: 0, failed: 0, skipped: 0, unit: 'package' as const };
  const ofTests = { passed: 0, failed: 0, skipped: 0 };
  const builds = blocksOf(lines, /^# (\S+)/, /^(ok|FAIL|\?|===|---)/);
  const blocks: FailureText[] = [];
  let start = 0;
  for (const [index, line] of lines.entries()) {
    const [, result, name = '', rest = ''] = PACKAGE.exec(line) ?? [];
    if (!result) continue;
    const own = lines.slice(start, index);
    const tests = testsIn(own);
    start = index + 1;
    const failing: FailureText[] = tests.filter(({ state }) => state === 'FAIL');
    if (result === 'FAIL' && failing.length === 0) {
      failing.push(builds.find((build) => build.name === name) ?? { name, lines: own });
    }
    blocks.push(...failing.map((block) => asBlock(block, name)));
    ofTests.failed += failing.length;
    ofTests.passed += tests.filter(({ state }) => state === 'PASS').length;
    ofTests.skipped += tests.filter(({ state }) => state === 'SKIP').length;
    if (result === 'FAIL') ofPackages.failed++;
    if (result === 'ok' && !rest.includes('[no tests to run]')) ofPackages.passed++;
  }
  if (start === 0) return undefined;
  return {
    counts: lines.some((line) => line.startsWith('=== RUN')) ? ofTests : ofPackages,
    blocks,
  };
};
