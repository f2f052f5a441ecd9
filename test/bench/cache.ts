import { HOSTED, useModel } from '../support/hosted';
import { Rig } from '../support/rig';
import { Scratch } from '../support/scratch';
import { edit, read, ScriptedServer, say, together } from '../support/scripted-server';
import { report } from './measure';

const STEPS = 50;
const moduleOf = (n) =>
  Array.from(
    { length: 120 },
    (_, line) => `export const value${n}x${line} = compute(${line});\n`,
  ).join('');

/** Reads, with an edit at every fifth step and two reads at once at every seventh. */
function stepOf(n) {
  const reads = n % 7 === 6 ? together(read(`${n}.js`), read(`${n + STEPS}.js`)) : read(`${n}.js`);
  const step = n % 5 === 4 ? edit(`${n - 1}.js`, 'compute(7)', 'compute(-7)') : reads;
  return { ...step, reasoning: `Step ${n} comes next.` };
}

// Mistral documents no rules for a cache.
for (const [name, options] of Object.entries(HOSTED).filter(([name]) => name !== 'Mistral')) {
  const files = Array.from({ length: 2 * STEPS }, (_, n) => [`${n}.js`, moduleOf(n)]);
  const server = await new ScriptedServer().start();
  const rig = new Rig(server, new Scratch(Object.fromEntries(files)));
  useModel(rig, options);
  // In two turns, so that a new request from the user is among the steps.
  const steps = Array.from({ length: STEPS - 2 }, (_, n) => stepOf(n));
  await rig.play(...steps.slice(0, 24), say('Half done.'));
  await rig.play(...steps.slice(24), say('Done.'));
  const { input, cached, cost } = rig.chat.ledger.usage;
  report(`Cached: ${name}`, (100 * cached) / input, '%', {
    atLeast: 85,
    note: `${server.requests.length} requests, ${(input / 1e6).toFixed(2)}M tokens in, ${cost ? `$${cost.toFixed(2)}` : 'no price'}`,
  });
  await rig.session.close();
  await server.stop();
}
