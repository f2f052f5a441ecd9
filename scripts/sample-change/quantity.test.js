import assert from 'node:assert/strict';
import { test } from 'node:test';
import { subtotal } from './cart.js';

test('the subtotal counts quantities', () => {
  assert.equal(subtotal([{ price: 3, quantity: 4 }]), 12);
});
