import type { Runner } from './runner';

const HOOK = String.raw`
const [, main = '', ...args] = process.argv;
const isVitest = /[\\/]vitest(\.mjs)?$/.test(main);
if (isVitest && !['list', 'init', 'bench'].includes(args[0])) {
  const hasOwn = args.some((arg) => arg.startsWith('--reporter'));
  globalThis.redlineVitest = { report: begin(), about, hasOwn, main: fs.realpathSync(main), SELECTION, SKIPPED };
  const end = process.argv.indexOf('--');
  const flags = ['--reporter=' + path.join(__dirname, 'vitest.mjs')];
  if (SELECTION && !args.some((arg) => arg.startsWith('--bail'))) flags.push('--bail=' + Number(SELECTION.bails));
  process.argv.splice(end === -1 ? process.argv.length : end, 0, ...flags);
}`;

const REPORTER = `
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';

const { report, about, hasOwn, main, SELECTION, SKIPPED } = globalThis.redlineVitest;
const load = (name) => import(pathToFileURL(createRequire(main).resolve(name)).href);

function add(task, titles, file) {
  const { state, errors = [] } = task.result ?? {};
  const name = titles.join(' › ') || file;
  if (state === 'fail' && (!task.tasks || errors.length > 0)) {
    const status = titles.length === 0 && task.tasks.length === 0 ? 'unloaded' : 'failed';
    const frames = (errors[0]?.stacks ?? []).map((frame) => frame.file + ':' + frame.line);
    const { message, trace } = about(errors[0]);
    const isCutShort = /^Error: (Test|Hook) timed out in /.test(message);
    report.add({ name, file, status, message, isCutShort, trace: [...frames, trace].join('\\n') });
  } else if (!task.tasks) {
    report.add({ name, file, status: state === 'pass' ? 'passed' : 'skipped' });
  }
  for (const inner of task.tasks ?? []) add(inner, [...titles, inner.name], file);
}

export default class {
  // A reporter on the command line replaces those of the settings, so they are brought back.
  async onInit(vitest) {
    this.vitest = vitest;
    if (SELECTION) {
      const { runFiles } = vitest;
      const isWanted = (spec) => !SKIPPED.has(spec.moduleId ?? spec[1]);
      vitest.config.passWithNoTests = true;
      vitest.runFiles = (specs, ...more) => runFiles.call(vitest, specs.filter(isWanted), ...more);
    }
    if (hasOwn) return;
    const named = [(vitest.vite ?? vitest.server).config.test?.reporters ?? []].flat();
    const builtIn =
      (await load('vitest/node')).ReportersMap ?? (await load('vitest/reporters')).ReportersMap;
    for (const entry of named.length > 0 ? named : ['default']) {
      const [name, options = {}] = [entry].flat();
      const isMade = typeof name !== 'string';
      const from = name === 'html' ? '@vitest/ui/reporter' : name;
      const Reporter = isMade || builtIn[name] || (await vitest.runner.import(from)).default;
      const reporter = isMade ? name : new Reporter(options);
      vitest.reporters.push(reporter);
      await reporter.onInit?.(vitest);
    }
  }

  onTestRunEnd() {
    this.onFinished();
  }

  onFinished() {
    if (this.hasEnded) return;
    this.hasEnded = true;
    const { state, config } = this.vitest;
    for (const file of state.getFiles()) add(file, [], file.filepath);
    for (const error of config.dangerouslyIgnoreUnhandledErrors ? [] : state.getUnhandledErrors()) {
      report.add({ name: 'An error outside any test', status: 'failed', ...about(error) });
    }
    report.end();
  }
}`;

export const vitest: Runner = {
  name: 'Vitest',
  call: /^vitest(?! (list|init|bench))( |$)/,
  settings: [[/^vitest[\w.-]*\.(config|workspace)\.|^vite\.config\./]],
  find: (folder) =>
    folder.matches(/^vitest\.config\./) ? folder.inPackage('vitest run') : undefined,
  inNode: HOOK,
  serves: /(^|\/)(vitest[.-]setup|test[.-]setup)\.\w+$/,
  isolatesGroups: true,
  // Files that are not isolated share their modules, so no test is then named.
  currentTest:
    '(function (w) { return w && w.config.isolate !== false && w.filepath; })(globalThis.__vitest_worker__)',
  files: { 'vitest.mjs': REPORTER },
};
