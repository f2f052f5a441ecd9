import assert from 'node:assert/strict';
import { render } from '../render.js';
import { add, complete } from '../store.js';

add('milk');
add('bread');
complete('bread');
assert.equal(render(), '[ ] milk\n[x] bread');
assert.throws(() => complete('cheese'));
