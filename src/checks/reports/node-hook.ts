import type { Environment } from '../../util/environment';
import type { Runner, Selection } from '../runners/runner';
import { fileNameOf } from './report';

// The project may use a Node that is older than Redline's, so this keeps to old syntax.
const HELPERS = String.raw`
const fs = require('fs');
const path = require('path');
const Module = require('module');
const { openSync, writeFileSync } = fs;
const { stringify } = JSON;
let isRunning = false;
let hasLeft = false;
const SKIPPED = new Set(SELECTION ? SELECTION.skipped : []);

/** Tells the markers of a proof which file's test is running. */
function enter(file) {
  if (SELECTION) Object.defineProperty(process, 'redlineTest', { value: file, configurable: true });
}

// A test that fails may leave a server open, and proof has no need to wait for that.
const { setTimeout: later } = require('timers');
const { exit: exitNow } = process;
const exitSoon = () => later(() => exitNow.call(process, 1), 300).unref();

/** Takes the hooks out of the environment, so that a runner which a test starts is not counted. */
function leave() {
  hasLeft = true;
  for (const [name, piece] of Object.entries(ADDED)) {
    const rest = (process.env[name] || '').split(piece).join('');
    if (rest) process.env[name] = rest;
    else delete process.env[name];
  }
}

/** Starts a report. It returns nothing while another is under way, as when a test runs a runner. */
function beginReport(name, more = {}) {
  if (isRunning) return undefined;
  isRunning = true;
  if (!more.staysInChildren) leave();
  const unique = process.pid + '-' + Math.random().toString(36).slice(2);
  const file = openSync(path.join(__dirname, '..', 'reports', name + '.' + unique + '.jsonl'), 'a');
  let unwritten = '';
  // A test may have replaced the file system, so what cannot be written now is written later.
  const flush = () => {
    try {
      writeFileSync(file, unwritten);
      unwritten = '';
    } catch (error) {}
  };
  process.on('exit', flush);
  const report = {
    ...more,
    count: 0,
    add(test) {
      report.count++;
      unwritten += stringify(test) + '\n';
      if (test.status !== 'failed') return;
      report.hasFailed = true;
      flush();
    },
    end() {
      if (report.hasEnded) return;
      report.hasEnded = true;
      isRunning = false;
      unwritten += '"end"\n';
      flush();
      if (SELECTION && report.hasFailed) exitSoon();
    },
  };
  return report;
}

/** An error such as "fetch failed" says what went wrong only in its causes. */
function about(error, depth = 0) {
  const { name, message, stack, cause, errors } = Object(error);
  const text = message === undefined ? String(error) : (name ? name + ': ' : '') + message;
  const causes = depth < 3 ? [].concat(cause || [], Array.isArray(errors) ? errors.slice(0, 3) : []) : [];
  const lines = [text, ...causes.map((one) => about(one, depth + 1).message)];
  return { message: lines.join('\nCaused by '), trace: String(stack || '') };
}

const byRequest = new Map();
const byFile = [];
/** Replaces what a package exports, for whoever requires it. */
const afterLoad = (request, replace) => byRequest.set(request, replace);
/** Calls back with the exports of each file that matches, once it has loaded. */
const afterFile = (pattern, use) => byFile.push([pattern, use]);
const { require: requireAsUsual, load } = Module.prototype;
Module.prototype.require = function (request) {
  const exports = requireAsUsual.apply(this, arguments);
  return byRequest.has(request) ? byRequest.get(request)(exports) : exports;
};
Module.prototype.load = function (file) {
  const result = load.apply(this, arguments);
  for (const [pattern, use] of byFile) if (pattern.test(file)) use(this.exports);
  return result;
};

// Yarn puts a node of its own before our wrapper, and Windows has no wrapper for cross-env to meet.
if (/[\\/](yarn[\w.-]*|cross-env)([\\/]|$)/.test(process.argv[1] || '')) {
  const { prototype } = require('child_process').ChildProcess;
  const { spawn } = prototype;
  prototype.spawn = function (options) {
    options.envPairs = options.envPairs.map((pair) => {
      const [, name, value] = /^(PATH|NODE_OPTIONS)=([^]*)/.exec(pair) || [];
      const piece = !hasLeft && ADDED[name];
      if (!piece) return pair;
      const rest = value.split(piece).join('');
      return name + '=' + (name === 'PATH' ? piece + rest : rest + piece);
    });
    return spawn.call(this, options);
  };
}`;

/** Returns the script that Node loads first in each process of a check. */
export function nodeHook(runners: Runner[], added: Environment, selection?: Selection): string {
  const parts = runners.flatMap((runner) => {
    const begin = `const begin = (more) => beginReport('${fileNameOf(runner)}', more);`;
    return runner.inNode ? `{\n${begin}${runner.inNode}\n}` : [];
  });
  const start = `if (process.permission || !require('worker_threads').isMainThread) return;\nconst ADDED = ${JSON.stringify(added)};\nconst SELECTION = ${JSON.stringify(selection)};`;
  return [start, HELPERS, ...parts].join('\n');
}
