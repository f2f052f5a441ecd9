import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';

const passesWith = (body) => {
  writeFileSync('clamp.js', `export function clamp(value, low, high) { return ${body}; }`);
  return spawnSync(process.execPath, ['--test', 'clamp.test.js']).status === 0;
};
assert.ok(passesWith('Math.min(high, Math.max(low, value))'), 'the tests must pass');
for (const bug of ['Math.max(low, value)', 'Math.min(high, value)', 'value > high ? high : low']) {
  assert.ok(!passesWith(bug), `the tests must catch: ${bug}`);
}
