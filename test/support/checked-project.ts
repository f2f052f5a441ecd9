import { needsSandbox } from './sandbox';
import { isWindows } from './scratch';
import { edit, read } from './scripted-server';

export const testOf = (name, body) =>
  `require('node:test')('${name}', () => {\n  const assert = require('node:assert');\n  ${body}\n});\n`;

export const withScripts = (scripts, more = {}) => JSON.stringify({ name: 'p', scripts, ...more });

/** Its one test passes. `BREAK` makes it fail, and `HARMLESS` does not. */
export const PROJECT = {
  'package.json': withScripts({ test: 'node --test' }),
  '.gitignore': 'node_modules\n*.log\ndist\n',
  'sum.js': 'exports.sum = (a, b) => a + b;\n\n\n\n// Adds.\n',
  'sum.test.js': testOf('adds', "assert.equal(require('./sum').sum(2, 3), 5);"),
};
export const BREAK = [read('sum.js'), edit('sum.js', 'a + b', 'a - b')];
export const MEND = [edit('sum.js', 'a - b', 'b + a')];
export const HARMLESS = [read('sum.js'), edit('sum.js', 'Adds.', 'The sum.')];

export const PLACES = {
  'the real files': {},
  'an overlay': { reviewMode: 'draft' },
  'a copy': { reviewMode: 'draft', host: { sandbox: async () => ({ problem: 'There is none.' }) } },
};

/** One `describe` for each of the places. The commands in these tests are bash's. */
export function describeOn(places, title, body) {
  for (const place of places) {
    (isWindows ? describe.skip : describe)(`${title}, on ${place}`, () => {
      if (place === 'an overlay') needsSandbox({ overlay: true });
      body(PLACES[place], place);
    });
  }
}

export const verdictOf = (rig) => rig.chat.ledger.turn.verdict;
export const resultsOf = (rig, source) =>
  rig.events('checked').flatMap(({ result }) => (result.source === source ? result : []));
export const notesTo = (rig) => rig.events('note').map(({ text }) => text);
