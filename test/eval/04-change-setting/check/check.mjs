import assert from 'node:assert/strict';
import { config } from '../config.js';

assert.deepEqual(config, { host: 'localhost', port: 8080, retries: 3 });
