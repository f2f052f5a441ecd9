import type { Runner } from './runner';

// An added reporter would replace the console's, so this listens to the events that reporters get.
const HOOK = String.raw`
const { Readable } = require('stream');
const { EventEmitter } = require('events');
const { readFileSync } = fs;
const reports = new WeakMap();
const flags = process.execArgv.join(' ');
const isParent = process.execArgv.includes('--test') && !/isolation[= ]none/.test(flags);
const isChild = !isParent && Boolean(process.env.NODE_TEST_CONTEXT);
let hasSummary = false;

// The parent takes a file that exits with 0 for a pass, though its tests have not all run.
if (isChild) {
  leave();
  enter(process.argv[1]);
  isRunning = true;
  const { exit } = process;
  process.exit = function () {
    const declaresTests = () =>
      process.moduleLoadList.includes('NativeModule test') ||
      /['"]node:test['"]/.test(readFileSync(process.argv[1], 'utf8'));
    if (!hasSummary && declaresTests()) {
      isRunning = false;
      begin();
    }
    return exit.apply(this, arguments);
  };
}

// The parent starts a process for each file, so a file that is skipped gets one that does nothing.
if (isParent && SELECTION) {
  const { prototype } = require('child_process').ChildProcess;
  const { spawn } = prototype;
  prototype.spawn = function (options) {
    const isSkipped = SKIPPED.has(path.resolve(options.args[options.args.length - 1]));
    return spawn.call(this, isSkipped ? { ...options, args: [options.args[0], '--version'] } : options);
  };
}

function follow(stream, type, data) {
  const isSummary = type === 'test:diagnostic' && /^duration_ms /.test(data.message);
  hasSummary = hasSummary || isSummary;
  const isFailure = type === 'test:fail' && data.todo === undefined;
  if (isChild && isFailure && SELECTION && SELECTION.bails) exitSoon();
  if (!reports.has(stream)) {
    reports.set(stream, begin({ staysInChildren: isParent, titles: [], printed: new Map() }));
  }
  const report = reports.get(stream);
  if (!report) return;
  const { name, nesting, details = {} } = data;
  const file = String(data.file || '').startsWith('file:')
    ? require('url').fileURLToPath(data.file)
    : data.file && path.resolve(data.file);
  if (type === 'test:start') report.titles.splice(nesting, Infinity, name);
  if (type === 'test:stderr') {
    report.printed.set(file, ((report.printed.get(file) || '') + data.message).slice(-4000));
  }
  if (isSummary) report.end();
  if (type !== 'test:pass' && type !== 'test:fail') return;

  const { error } = details;
  const isSkipped = data.skip !== undefined || data.todo !== undefined;
  const hasFailed = type === 'test:fail' && !isSkipped;
  if (details.type === 'suite' && !hasFailed) return;
  if (hasFailed && error && error.failureType === 'subtestsFailed') return;
  const test = { name: [...report.titles.slice(0, nesting), name].join(' › '), file, line: data.line };
  const isFile = nesting === 0 && path.resolve(name) === file;
  if (isFile && SKIPPED.has(file)) return;
  if (!hasFailed) {
    return report.add({ ...test, status: isSkipped ? 'skipped' : 'passed', isBare: isFile });
  }
  const printed = isFile && report.printed.get(file);
  const thrown = printed && /^\w*(Error|Exception)\b[^]*?(?=\n +at |$(?![^]))/m.exec(printed);
  report.add({
    ...test,
    isCutShort: Boolean(error && (error.signal || error.failureType === 'testTimeoutFailure')),
    // A file without tests fails at its top, where it asserts.
    status: isFile && !/ERR_ASSERTION/.test(printed) ? 'unloaded' : 'failed',
    ...(printed
      ? { message: thrown ? thrown[0] : printed, trace: printed }
      : about((error && error.cause) || error)),
  });
}

Readable.prototype.emit = function (type, data) {
  const isTests = typeof type === 'string' && type.startsWith('test:');
  if (isTests && this.constructor.name === 'TestsStream') follow(this, type, data);
  return EventEmitter.prototype.emit.apply(this, arguments);
};`;

export const nodeTest: Runner = {
  name: 'node --test',
  call: /^((node|tsx)( -\S+( [^-\s]\S*)?)*? --test|borp)( |$)/,
  settings: [[/^node\.config\.json$/]],
  inNode: HOOK,
  serves: /\.snapshot$/,
  isolatesGroups: true,
  currentTest: 'globalThis.process.redlineTest',
};
