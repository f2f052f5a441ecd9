import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { encode } from 'gpt-tokenizer/encoding/o200k_base';
import { Scratch } from '../support/scratch';
import { ScriptedServer, say, shell } from '../support/scripted-server';
import { REDLINE, RIVALS } from './contenders';
import { median, medianOf, peakMemory, report, round } from './measure';

const noteOf = (n) => Array.from({ length: 20 }, (_, line) => `note ${n} line ${line}\n`).join('');
const project = new Scratch(
  Object.fromEntries(Array.from({ length: 500 }, (_, n) => [`notes/${n}.txt`, noteOf(n)])),
).commit();
const server = await new ScriptedServer().start();

/** One run of an agent, as a process of its own. */
async function play(agent, home, steps = [], flags = []) {
  const { args, env } = agent.launch(server.url, home, flags);
  let memory;
  server.requests = [];
  server.isStrict = agent === REDLINE;
  server.script(...steps, () => {
    memory = peakMemory(child.pid);
    return say('Done.');
  });
  const startedAt = performance.now();
  const child = spawn(process.execPath, args, {
    cwd: project.dir,
    env: { PATH: process.env.PATH, HOME: home.dir, ...env },
    stdio: 'ignore',
  });
  assert.deepEqual(
    [(await once(child, 'exit'))[0], server.requests.length],
    [0, steps.length + 1],
    agent.name,
  );
  const { requests } = server;
  const gaps = requests
    .slice(1)
    .map((request, index) => request.arrivedAt - requests[index].answeredAt);
  return { start: requests[0].arrivedAt - startedAt, memory, gaps, requests };
}

async function readNotes(agent, home, count, flags = []) {
  const run = await play(
    agent,
    home,
    Array.from({ length: count }, (_, n) => agent.read(`notes/${n}.txt`)),
    flags,
  );
  assert.ok(
    JSON.stringify(run.requests.at(-1)).includes(`note ${count - 1} line 19`),
    `${agent.name} did not read`,
  );
  return run;
}

function promptTokens({ instructions = '', messages, input = messages, tools }) {
  const texts = input
    .filter(({ role }) => role === 'system' || role === 'developer')
    .map(({ content }) => content.map?.(({ text }) => text).join('') ?? content);
  return encode(instructions + texts.join('') + JSON.stringify(tools)).length;
}

const contenders = [REDLINE, ...RIVALS].map((agent) => ({ agent, home: new Scratch() }));

/** Each contender's runs, after one to warm up. They take turns, since a machine's speed drifts. */
async function inTurns(rounds, run) {
  const runs = contenders.map(() => []);
  for (let round = 0; round <= rounds; round++) {
    for (const [index, { agent, home }] of contenders.entries()) {
      runs[index].push(await run(agent, home));
    }
  }
  return runs.map((results) => results.slice(1));
}

const bare = await inTurns(11, play);
const reading = await inTurns(7, (agent, home) => readNotes(agent, home, 50));
const [own, ...rivals] = contenders.map(({ agent }, index) => ({
  name: agent.name,
  tokens: promptTokens(bare[index][0].requests[0]),
  start: median(bare[index].map(({ start }) => start)),
  memory: median(bare[index].map(({ memory }) => memory)),
  step: median(reading[index].flatMap(({ gaps }) => gaps)),
}));
const against = (key, share, among = rivals) => ({
  atMost: among.length > 0 ? share * Math.min(...among.map((rival) => rival[key])) : undefined,
  note: rivals.map((rival) => `${rival.name} ${round(rival[key])}`).join(', '),
});

const home = new Scratch();
report('System prompt and tools', own.tokens, 'tokens', { ...against('tokens', 1), atMost: 2000 });
report(
  'The same, compact',
  promptTokens((await play(REDLINE, home, [], ['--context-window', '16000'])).requests[0]),
  'tokens',
  { atMost: 1100 },
);
report('CLI start to first request', own.start, 'ms', against('start', 1));
report(
  'The same, with the table of known models',
  await medianOf(11, async () => (await play(REDLINE, home, [], ['--model', 'gpt-5.2'])).start),
  'ms',
);
report('Peak memory', own.memory, 'MiB', against('memory', 1));
report('Own time per step', own.step, 'ms', against('step', 1));

const long = await readNotes(REDLINE, home, 500, ['--context-window', '2000000']);
const last = long.requests.at(-1);
const serialising = await medianOf(20, () => {
  const start = performance.now();
  Buffer.from(JSON.stringify(last));
  return performance.now() - start;
});
report('Own time at step 500', median(long.gaps.slice(-20)), 'ms', {
  atMost: own.step + 2 * serialising,
  note: `the request has ${Math.round(last.size / 1024)} kB, and serialising it takes ${round(serialising)} ms`,
});
report('Peak memory after 50 steps', (await readNotes(REDLINE, home, 50)).memory, 'MiB');
report('Peak memory after 500 steps', long.memory, 'MiB');

const printing = (bytes) =>
  medianOf(
    3,
    async () => (await play(REDLINE, home, [shell(`yes line | head -c ${bytes}`)])).memory,
  );
report('Extra memory for 100 MB of output', (await printing(1e8)) - (await printing(10)), 'MiB', {
  atMost: 20,
});
await server.stop();
