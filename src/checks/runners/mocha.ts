import { inPackage } from '../settings';
import type { Runner } from './runner';

// Mocha takes only one reporter, so this listens to the events that reporters get.
const HOOK = String.raw`
afterFile(/[\\/]mocha[\\/]lib[\\/]mocha\.c?js$/, (Mocha) => {
  const { run } = Mocha.prototype;
  let first;
  // Mocha loads its files before it runs them, in one of these ways.
  for (const name of SELECTION ? ['loadFiles', 'loadFilesAsync'] : []) {
    const load = Mocha.prototype[name];
    Mocha.prototype[name] = function () {
      first = first || this;
      if (this !== first) return load.apply(this, arguments);
      this.files = this.files.filter((file) => !SKIPPED.has(path.resolve(file)));
      this.bail(SELECTION.bails);
      return load.apply(this, arguments);
    };
  }
  Mocha.prototype.run = function () {
    const report = begin();
    const runner = run.apply(this, arguments);
    if (!report) return runner;
    const add = (status) => (test, error) => {
      const name = (test.titlePath ? test.titlePath() : [test.fullTitle()]).join(' › ');
      const file = test.file || (test.parent && test.parent.file);
      const isCutShort = Boolean(error) && error.code === 'ERR_MOCHA_TIMEOUT';
      report.add({ name, file, status, isCutShort, ...(error && about(error)) });
    };
    runner.on('pass', add('passed')).on('fail', add('failed')).on('pending', add('skipped'));
    runner.on('suite', (suite) => enter(suite.file)).on('test', (test) => enter(test.file));
    return runner.on('end', report.end);
  };
});`;

export const mocha: Runner = {
  name: 'Mocha',
  call: /^_?mocha( |$)/,
  settings: [[/^(\.mocharc\.|mocha\.opts$)/], inPackage('mocha')],
  find: (folder) => (folder.matches(/^\.mocharc\./) ? folder.inPackage('mocha') : undefined),
  inNode: HOOK,
};
