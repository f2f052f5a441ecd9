import type { Runner } from './runner';

// What tape prints counts assertions, and has no test's title for a crash. Its events have both.
const HOOK = String.raw`
afterFile(/[\\/]tape[\\/]lib[\\/]results\.js$/, (Results) => {
  const { push } = Results.prototype;
  const { inspect } = require('util');
  const running = [];
  let report;
  let first;

  function follow(t, titles, file) {
    const test = { name: titles.join(' › '), file, status: t._skip ? 'skipped' : 'passed' };
    let isGroup = false;
    let hasAsserted = false;
    t.on('prerun', () => {
      running.push(test);
      enter(file);
    });
    t.on('test', (inner) => {
      isGroup = true;
      follow(inner, [...titles, inner.name], file);
    });
    t.on('result', (result) => {
      if (typeof result !== 'object') return;
      hasAsserted = hasAsserted || !result.skip;
      if (result.skip && !hasAsserted) test.status = 'skipped';
      else if (test.status === 'skipped') test.status = 'passed';
      if (result.ok || result.todo || test.status === 'failed') return;
      const values = ['expected', 'actual'].filter((key) => key in result);
      const message = [result.name, ...values.map((key) => key + ': ' + inspect(result[key]))];
      const trace = result.at || about(result.error).trace;
      const isCutShort = / timed out after \d+ms$/.test(result.name);
      Object.assign(test, { status: 'failed', message: message.join('\n'), trace, isCutShort });
      report.add(test);
    });
    t.once('end', () => {
      running.splice(running.indexOf(test) >>> 0, 1);
      if (test.status !== 'failed' && (hasAsserted || !isGroup)) report.add(test);
    });
  }

  Results.prototype.push = function (t) {
    // A later harness is one that a test has made for its own use.
    if (!first) {
      first = this;
      report = begin();
      if (report) this.once('done', report.end);
      process.on('uncaughtExceptionMonitor', (error) => {
        if (!report || process.listenerCount('uncaughtException') > 0) return;
        const test = running.pop();
        const status = test ? 'failed' : 'unloaded';
        report.add({ name: 'A test file', ...test, status, ...about(error) });
      });
    }
    if (report && first === this) {
      const frames = String(new Error().stack).split('\n').slice(2);
      const caller = frames.find((frame) => !/[\\/]node_modules[\\/]/.test(frame)) || '';
      const [, file] = /(?:\(|at )(?:file:\/\/)?([^(]+):\d+:\d+/.exec(caller) || [];
      if (SKIPPED.has(file)) return undefined;
      follow(t, [t.name], file);
    }
    return push.apply(this, arguments);
  };
});`;

export const tape: Runner = {
  name: 'tape',
  call: /^tape( |$)/,
  settings: [],
  inNode: HOOK,
};
