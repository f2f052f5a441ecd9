import assert from 'node:assert/strict';
import { add, negate } from '../math.js';

assert.deepEqual([add(2, 3), add(-1, 1), negate(4)], [5, 0, -4]);
