import assert from 'node:assert/strict';
import { test } from 'node:test';
import { shipping, total } from './cart.js';

test('shipping is free for a large order', () => {
  assert.equal(shipping(49), 5);
  assert.equal(shipping(50), 0);
});

test('the total counts quantities and takes the percentage off', () => {
  assert.equal(total([{ price: 40, quantity: 2 }], 25), 60);
});
