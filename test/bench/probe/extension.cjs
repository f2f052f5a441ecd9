const { appendFileSync, readFileSync } = require('node:fs');

const vscode = require('vscode');

const TICK_MS = 2;

/** A clock that stands still while this thread waits for a core that other programs hold. */
function ownClock() {
  const waitedNs = readFileSync('/proc/thread-self/schedstat', 'latin1').split(' ')[1];
  return performance.now() - waitedNs / 1e6;
}

/** The editor's own figure leaves out all that an extension does after its first `await`. */
async function timeActivation() {
  const redline = vscode.extensions.all.find(({ id }) => id.endsWith('.redline-agent'));
  const { isActive } = redline;
  const start = performance.now();
  await redline.activate();
  log('activation', { wasActive: isActive, ms: performance.now() - start });
}

function log(name, value) {
  appendFileSync(`${process.env.REDLINE_HOME}/${name}`, `${JSON.stringify(value)}\n`);
}

/** Logs each time that the extension host was too busy to run a timer: by its own clock, and the wall's. */
exports.activate = () => {
  vscode.commands.registerCommand('probe.timeActivation', timeActivation);
  let last = [ownClock(), performance.now()];
  setInterval(() => {
    const now = [ownClock(), performance.now()];
    const late = now.map((time, clock) => time - last[clock] - TICK_MS);
    if (late[1] > 5) log('blocks', late);
    last = [ownClock(), performance.now()];
  }, TICK_MS);
};
