import { inPackage } from '../settings';
import { type Runner, SCRIPT } from './runner';

// Mocha takes only one reporter, so this listens to the events that reporters get.
const HOOK = String.raw`
afterFile(/[\\/]mocha[\\/]lib[\\/]mocha\.c?js$/, (Mocha) => {
  const { run } = Mocha.prototype;
  Mocha.prototype.run = function () {
    const report = begin();
    const runner = run.apply(this, arguments);
    if (!report) return runner;
    const add = (status) => (test, error) => {
      const name = (test.titlePath ? test.titlePath() : [test.fullTitle()]).join(' › ');
      const file = test.file || (test.parent && test.parent.file);
      report.add({ name, file, status, ...(error && about(error)) });
    };
    runner.on('pass', add('passed')).on('fail', add('failed')).on('pending', add('skipped'));
    return runner.on('end', report.end);
  };
});`;

export const mocha: Runner = {
  name: 'Mocha',
  call: /^_?mocha( |$)/,
  settings: [[/^(\.mocharc\.|mocha\.opts$)/], inPackage('mocha')],
  find: (folder) => (folder.matches(/^\.mocharc\./) ? folder.inPackage('mocha') : undefined),
  inNode: HOOK,
  oneFile: {
    start: /^_?mocha/,
    files: SCRIPT,
    takesValue:
      /^(-[rRun]|--(require|reporter|ui|config|file|import|loader|node-option|opts|ignore|exclude))$/,
    choose: (file) => [file],
  },
};
