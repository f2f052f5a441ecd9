import assert from 'node:assert/strict';
import { test } from 'node:test';
import { clamp } from './clamp.js';

test('clamp', () => {
  assert.deepEqual([clamp(-1, 0, 9), clamp(5, 0, 9), clamp(12, 0, 9)], [0, 5, 9]);
});
