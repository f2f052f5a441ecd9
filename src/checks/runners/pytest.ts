import type { FoundCheck, ProjectFolder } from '../find/folder';
import { inPythonProject, isSetUp } from '../find/python';
import { blocks, inPython } from '../settings';
import type { Runner } from './runner';

const PLUG_IN = String.raw`
class Plugin(object):
    def __init__(self, config, report):
        self.config, self.report = config, report

    def add(self, result, status):
        file, _, name = result.nodeid.partition("::")
        root = getattr(self.config, "rootpath", None) or self.config.rootdir
        test = dict(name=name or file, status=status, file=os.path.join(str(root), file))
        # A doctest lies in the code that it tests, which is no test file for that.
        if str(getattr(result, "location", "")).count("[doctest]"):
            test.update(group=test["file"], file=None)
        if result.failed:
            trace = result.longreprtext
            errors = [line[1:] for line in trace.splitlines() if line.startswith("E ")]
            test.update(message="\n".join(errors) or trace, trace=trace)
            test.update(isCutShort="E   Failed: Timeout" in trace.replace("       ", "   "))
        self.report.add(test)

    def pytest_collectreport(self, report):
        if not report.passed:
            self.add(report, "unloaded" if report.failed else "skipped")

    def pytest_runtest_logreport(self, report):
        if report.failed or report.skipped or (report.passed and report.when == "call"):
            # A test that is allowed to fail guards nothing.
            self.add(report, "skipped" if report.passed and hasattr(report, "wasxfail") else report.outcome)

    def pytest_sessionfinish(self, session, exitstatus):
        # A step of the check may have no test left to run, and the next must still run.
        if SELECTION and exitstatus == 5:
            session.exitstatus = 0
        # These two statuses mean that it was interrupted, or crashed.
        if exitstatus not in (2, 3):
            self.report.end()


def follow(module):
    parse = module.Config.parse

    def with_plugin(config, *args, **more):
        report = begin()
        if report:
            config.pluginmanager.register(Plugin(config, report))
        result = parse(config, *args, **more)
        if report and SELECTION:
            config.option.ignore = list(config.option.ignore or []) + SELECTION["skipped"]
            config.option.maxfail = int(SELECTION["bails"])
            config.option.continue_on_collection_errors = not SELECTION["bails"]
        return result

    module.Config.parse = with_plugin


after_import("_pytest.config", follow)`;

const FILES = ['pytest.ini', '.pytest.ini', 'pytest.toml', 'conftest.py', 'tests/conftest.py'];

function find(folder: ProjectFolder): FoundCheck | undefined {
  const isNamed = isSetUp('pytest', FILES, folder);
  // Django's tests need the set-up that the project's own script does.
  const isOthers = folder.has('manage.py', 'runtests.py');
  if (!isNamed && (isOthers || !folder.hasTests(/^(test_.*|.*_test)\.py$/))) return undefined;
  return inPythonProject('pytest', folder);
}

export const pytest: Runner = {
  name: 'pytest',
  call: /^(pytest|py\.test)( |$)/,
  settings: [
    [/^\.?pytest\.(ini|toml)$/],
    inPython('pytest'),
    // Fixtures are tests. Hooks decide what runs, and what counts as a failure.
    [/^conftest\.py$/, blocks(/^(?=\w)/m, /^(def pytest_|collect_ignore|pytest_plugins)/)],
  ],
  find,
  inPython: PLUG_IN,
  serves: /(^|\/)conftest\.py$/,
  // A script that sets PYTHONPATH loses the plug-in. The plug-in takes this option away again.
  options: ({ report }) => ({ PYTEST_ADDOPTS: JSON.stringify(`--junitxml=${report}.xml`) }),
};
