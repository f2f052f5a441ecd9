import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { startCli } from './cli';
import { Scratch } from './scratch';

/** Commits `base`, and leaves the change uncommitted. A file without a text is deleted. */
export function changed(base, change) {
  const project = (base instanceof Scratch ? base : new Scratch(base)).commit();
  for (const [path, text] of Object.entries(change)) {
    if (text === undefined) rmSync(project.path(path));
    else project.write(path, text);
  }
  return project;
}

/** Gives the marks of a report as short lines. A hunk is listed only if it has no statement. */
export function marksOf({ tests, oldTests, lines, hunks }) {
  const isWhole = (hunk) =>
    !lines.some(({ path, line }) => path === hunk.path && line === hunk.line);
  return [
    ...tests.map(({ path, without }) => `${path} ${without}`),
    ...oldTests.map(
      ({ name, status, waiver }) => `old ${name} ${status}${waiver ? ' waived' : ''}`,
    ),
    ...lines.flatMap(({ path, line, status }) =>
      status === 'run' ? [] : `${path}:${line} ${status}`,
    ),
    ...hunks.filter(isWhole).map(({ path, line, status }) => `hunk ${path}:${line} ${status}`),
  ];
}

export async function prove(project, flags = [], env = {}) {
  const done = await startCli(['prove', '--json', ...flags], { cwd: project.dir, env }).done;
  assert.ok(done.stdout, done.stderr);
  const report = JSON.parse(done.stdout);
  return { ...done, report, marks: marksOf(report) };
}

export const lib = (parts) =>
  `${Object.entries(parts)
    .map(([name, body]) => `exports.${name} = ${body};`)
    .join('\n//\n')}\n`;

export const testOf = (cases, top = '') =>
  `const { test } = require('node:test');\nconst assert = require('node:assert');\nconst lib = require('./lib.js');\n${top}\n${Object.entries(
    cases,
  )
    .map(([name, truth]) => `test('${name}', () => assert.ok(${truth}));\n`)
    .join('')}`;

export const scripts = (all) => JSON.stringify({ scripts: all });
export const DIRECT = ['--check', 'node --test'];
export const BASE = {
  'package.json': scripts({ test: 'node --test' }),
  'lib.js': lib({ a: 1, b: 1, c: 1 }),
  'old.test.js': testOf({ loads: 'lib.c' }),
};
export const FIX = {
  'lib.js': lib({ a: 2, b: 2, c: 1 }),
  'a.test.js': testOf({ a: 'lib.a === 2' }),
};
