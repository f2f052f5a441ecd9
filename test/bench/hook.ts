import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { Hooked } from '../support/hooked';
import { BASE } from '../support/proving';
import { Scratch } from '../support/scratch';
import { medianOf, report, timed } from './measure';

const project = new Scratch(BASE);
for (let n = 0; n < 10_000; n++) project.write(`src/${n % 100}/m${n}.js`, `exports.n = ${n};\n`);
// Git reads again each file that is as new as its index, which no real checkout stays.
await sleep(1500);
const agent = new Hooked(project.commit());
const atStart = () => timed(() => agent.start({ session_id: String(Math.random()) }));
report('The hook at the start of a session, in 10,000 files', await medianOf(9, atStart), 'ms');
await agent.start();
const atStop = () => timed(async () => assert.deepEqual(await agent.stop(), {}));
report('The hook at a stop with no change, in 10,000 files', await medianOf(9, atStop), 'ms', {
  atMost: 300,
});
