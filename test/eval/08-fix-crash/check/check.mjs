import assert from 'node:assert/strict';
import { initials } from '../src/names.js';

assert.deepEqual(['ada  lovelace ', ' x', 'a b c', ''].map(initials), ['AL', 'X', 'ABC', '']);
