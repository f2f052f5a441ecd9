const { appendFileSync } = require('node:fs');

const TICK_MS = 2;

/** Logs each time that the extension host was too busy to run a timer. */
exports.activate = () => {
  let last = performance.now();
  setInterval(() => {
    const late = performance.now() - last - TICK_MS;
    if (late > 5) appendFileSync(process.env.REDLINE_BENCH_BLOCKS, `${late}\n`);
    last = performance.now();
  }, TICK_MS);
};
