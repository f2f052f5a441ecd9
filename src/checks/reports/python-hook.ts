import type { Environment } from '../../util/environment';
import type { Runner, Selection } from '../runners/runner';
import { fileNameOf } from './report';

const HELPERS = String.raw`
import os, sys

HERE = os.path.dirname(os.path.abspath(__file__))
watched, running = {}, []


class Report(object):
    def __init__(self, name):
        import binascii, json

        unique = binascii.hexlify(os.urandom(8)).decode()
        file = os.path.join(HERE, "..", "..", "reports", "%s.%s.jsonl" % (name, unique))
        # A test may replace these functions, so they are looked up now.
        self.file, self.dumps = open(file, "ab", 0), json.JSONEncoder().encode

    def add(self, test):
        self.file.write((self.dumps(test) + "\n").encode())

    def end(self):
        self.add("end")
        self.file.close()
        running.pop()


def begin_report(name):
    """Returns nothing while another report is under way, as when a test runs a runner."""
    if running:
        return None
    # Without the hooks in its environment, a runner that a test starts is not counted.
    for variable, piece in ADDED.items():
        rest = os.environ.pop(variable, "").replace(piece, "").replace(piece.strip(os.pathsep), "")
        if rest:
            os.environ[variable] = rest
    running.append(Report(name))
    return running[0]


after_import = watched.__setitem__


class Watcher(object):
    @staticmethod
    def find_spec(name, path=None, target=None):
        use = watched.pop(name, None)
        if not use:
            return None
        from importlib.util import find_spec

        spec = find_spec(name)
        if spec and not isinstance(spec.loader, type):
            execute = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (
                execute(module),
                module.__name__ == name and use(module),
            )
        return spec


def pass_on(tox):
    """tox starts its commands with only the variables that it knows."""
    import subprocess

    start = subprocess.Popen.__init__

    def with_hooks(process, *args, **more):
        env = more.get("env")
        if env is not None:
            env = more["env"] = dict(env)
            paths = [HERE] + [one for one in env.get("PYTHONPATH", "").split(os.pathsep) if one]
            env["PYTHONPATH"] = os.pathsep.join(sorted(set(paths), key=paths.index))
        start(process, *args, **more)

    subprocess.Popen.__init__ = with_hooks


after_import("tox", pass_on)`;

const START = `
if sys.version_info >= (3, 4):
    from importlib import machinery, util

    sys.path[:] = [one for one in sys.path if os.path.abspath(one) != HERE]
    theirs = machinery.PathFinder.find_spec("sitecustomize")
    if theirs:
        theirs.loader.exec_module(util.module_from_spec(theirs))
    sys.meta_path.insert(0, Watcher)
`;

/** Returns the sitecustomize.py that Python loads first in each process of a check. */
export function pythonHook(runners: Runner[], added: Environment, selection?: Selection): string {
  const parts = runners.flatMap((runner) => {
    const name = fileNameOf(runner);
    const body = runner.inPython?.replace(/^(?=.)/gm, '    ');
    return body ? `def _${name}(begin):${body}\n\n_${name}(lambda: begin_report("${name}"))` : [];
  });
  const chosen = selection
    ? JSON.stringify({ skipped: selection.skipped, bails: Number(selection.bails) })
    : 'None';
  const start = `# -*- coding: utf-8 -*-\nADDED = ${JSON.stringify(added)}\nSELECTION = ${chosen}`;
  return [start, HELPERS, ...parts, START].join('\n\n');
}
