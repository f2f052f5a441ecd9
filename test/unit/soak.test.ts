import assert from 'node:assert/strict';
import { useRigs } from '../support/rig';
import { isWindows } from '../support/scratch';
import { Soak } from '../support/soak';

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
});
