import { text } from 'node:stream/consumers';
import { skipOptimising } from '../../code/own-process';
import { readPowerShell } from './powershell-grammar';

skipOptimising()
  .then(() => text(process.stdin))
  .then(readPowerShell)
  .then((script) => process.stdout.write(JSON.stringify(script)));
