import assert from 'node:assert/strict';
import { greeting } from '../mail.js';
import { title } from '../profile.js';
import * as users from '../users.js';

assert.deepEqual([Object.keys(users), title(1), greeting(2)], [['getUser'], 'USER 1', 'Dear user 2']);
