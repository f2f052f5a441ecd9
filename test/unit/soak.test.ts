import assert from 'node:assert/strict';
import { useRigs } from '../support/rig';
import { isWindows } from '../support/scratch';
import { ScriptedServer } from '../support/scripted-server';
import { Soak } from '../support/soak';
import { SoakOfTwo } from '../support/soak-of-two';

const STEPS = Number(process.env.SOAK_STEPS ?? 300);
const SEED = Number(process.env.SOAK_SEED ?? 1);

(isWindows ? describe.skip : describe)('a soak', () => {
  const startRig = useRigs();

  it(`writes no unaccepted byte and loses none, in ${STEPS} steps from seed ${SEED}`, async function () {
    this.timeout(STEPS * 500);
    const soak = new Soak(await startRig({}, { contextWindow: 16_000 }), SEED, STEPS);
    for (let step = 0; step < STEPS; step++) await soak.step();
    assert.equal(Object.keys(soak.counts).length, 10, JSON.stringify(soak.counts));
  });

  it(`does the same in two processes that are killed at random, in ${STEPS} steps`, async function () {
    this.timeout(STEPS * 1000);
    const server = await new ScriptedServer().start();
    const soak = await SoakOfTwo.start(server, SEED, STEPS);
    try {
      for (let step = 0; step < STEPS; ) step += await soak.round();
    } finally {
      await soak.close();
      await server.stop();
    }
    const { counts } = soak;
    if (process.env.SOAK_STEPS) console.log(counts);
    assert.deepEqual(server.violations, []);
    assert.ok(counts.proposed > STEPS / 10, JSON.stringify(counts));
    assert.match(Object.keys(counts).join(), /killed/);
    assert.match(Object.keys(counts).join(), /reload with decisions pending/);
  });
});
