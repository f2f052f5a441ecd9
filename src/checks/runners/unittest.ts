import type { FoundCheck, ProjectFolder } from '../find/folder';
import { pythonOf } from '../find/python';
import type { Runner, TestResult } from './runner';
import { sectionsOf, total, withCounts } from './text';

// Django runs its tests through this same class.
const HOOK = String.raw`
def file_of(test):
    return getattr(sys.modules.get(type(test).__module__), "__file__", None)


def select(suite, skipped):
    tests = getattr(suite, "_tests", [])
    tests[:] = [test for test in tests if file_of(test) not in skipped]
    for test in tests:
        select(test, skipped)


def describe(test, status, trace=""):
    case = getattr(test, "test_case", test)
    if status == "failed" and type(case).__name__ == "_FailedTest":
        status = "unloaded"
    said = [line for line in trace.splitlines() if not line.startswith((" ", "Traceback "))]
    return dict(name=test.id(), status=status, file=file_of(case), message="\n".join(said), trace=trace)


def follow(module):
    run = module.TextTestRunner.run

    def reporting(runner, suite):
        report = begin()
        if not report:
            return run(runner, suite)
        make_result, started = runner._makeResult, []
        if SELECTION:
            select(suite, set(SELECTION["skipped"]))
            runner.failfast = SELECTION["bails"]

        def begin_test(test):
            started.append(describe(test, "passed"))
            if SELECTION:
                os.environ["REDLINE_TEST"] = file_of(test) or ""

        def noting():
            result = make_result()
            start = result.startTest
            result.startTest = lambda test: (begin_test(test), start(test))
            stop = result.stopTest
            result.stopTest = lambda test: (stop(test), os.environ.pop("REDLINE_TEST", None))
            return result

        runner._makeResult = noting
        result = run(runner, suite)
        failed = [entry[:2] for entry in result.failures + result.errors]
        failed += [(test, "It was expected to fail.") for test in result.unexpectedSuccesses]
        skipped = [entry[0] for entry in result.skipped + result.expectedFailures]
        others = set(getattr(test, "test_case", test).id() for test, _ in failed)
        others.update(test.id() for test in skipped)
        tests = [test for test in started if test["name"] not in others]
        tests += [describe(test, "failed", trace) for test, trace in failed]
        for test in tests + [describe(test, "skipped") for test in skipped]:
            report.add(test)
        report.end()
        return result

    module.TextTestRunner.run = reporting


after_import("unittest.runner", follow)`;

function readText(lines: string[]): TestResult[] {
  const summaries = lines.filter((line) => /^(OK|FAILED) \(/.test(line));
  const failed = total(summaries, /(?:\(|, )(?:failures|errors|unexpected successes)=(\d+)/);
  const skipped = total(summaries, /(?:skipped|expected failures)=(\d+)/);
  const passed = total(lines, /^Ran (\d+) tests? in /) - failed - skipped;
  const sections = sectionsOf(lines, /^(?:FAIL|ERROR): (.+)/, /^(={20}|Ran \d+ test)/);
  const named = sections.slice(0, failed).map(
    ({ name, lines: own }): TestResult => ({
      name,
      status: 'failed',
      message: own.filter((line) => !/^(\s|-{20}|Traceback )/.test(line)).join('\n'),
      trace: own.join('\n'),
    }),
  );
  return withCounts(named, { failed, passed, skipped });
}

function entryPointIn(folder: ProjectFolder): string | undefined {
  if (folder.has('runtests.py')) return 'runtests.py';
  if (folder.text('manage.py')?.includes('django')) return 'manage.py test';
  const usesIt = (path: string): boolean => /\bunittest\b/.test(folder.text(path) ?? '');
  const hasTests = (dir: string): boolean =>
    folder.names(dir).some((name) => /^test.*\.py$/.test(name) && usesIt(`${dir}/${name}`));
  const dir = ['.', 'tests', 'test'].find(hasTests);
  if (!dir) return undefined;
  return dir === '.' || folder.has(`${dir}/__init__.py`)
    ? '-m unittest'
    : `-m unittest discover -s ${dir}`;
}

function find(folder: ProjectFolder): FoundCheck | undefined {
  const args = entryPointIn(folder);
  return args ? pythonOf(folder, args) : undefined;
}

export const unittest: Runner = {
  name: 'unittest',
  call: /^(unittest|(python[\d.]* (\.\/)?)?manage\.py test|django(-admin)? test)( |$)/,
  settings: [],
  find,
  inPython: HOOK,
  readText,
};
