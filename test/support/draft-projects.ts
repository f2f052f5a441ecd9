import { execSync } from 'node:child_process';
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from '../../src/util/assets';
import { edit, read, say, shell } from './scripted-server';

const sample = join(packageRoot, 'scripts', 'sample');

/** Projects whose test needs two separate fixes. The first alone is not enough. */
export const DRAFT_PROJECTS = {
  'the sample project': {
    files: Object.fromEntries(
      readdirSync(sample).map((name) => [name, readFileSync(join(sample, name))]),
    ),
    check: 'npm test',
    path: 'cart.js',
    fixes: [
      ['sum + item.price', 'sum + item.price * item.quantity'],
      ['subtotal(items) - percentOff', 'subtotal(items) * (1 - percentOff / 100)'],
    ],
  },
  'a Python project with an editable install': {
    files: {
      '.gitignore': '.venv\n',
      'src/calc.py': 'def add(a, b):\n    return a - b\n\n\ndef double(a):\n    return a * 3\n',
      'test_calc.py':
        'import unittest\nimport calc\n\n\nclass Calc(unittest.TestCase):\n    def test_both(self):\n        self.assertEqual(calc.double(calc.add(1, 2)), 6)\n',
    },
    prepare(project) {
      execSync('python3 -m venv --without-pip .venv', { cwd: project.dir });
      const [python] = readdirSync(project.path('.venv/lib'));
      project.write(
        `.venv/lib/${python}/site-packages/__editable__.calc.pth`,
        `${project.path('src')}\n`,
      );
    },
    check: '.venv/bin/python -m unittest',
    path: 'src/calc.py',
    fixes: [
      ['a - b', 'a + b'],
      ['a * 3', 'a * 2'],
    ],
  },
  'an npm workspace with linked packages': {
    files: {
      'package.json': '{"private":true,"workspaces":["packages/*"]}',
      'packages/lib/package.json': '{"name":"lib"}',
      'packages/lib/index.js':
        'exports.add = (a, b) => a - b;\n\n\nexports.double = (a) => a * 3;\n',
      'packages/app/package.json': '{"name":"app","scripts":{"test":"node check.js"}}',
      'packages/app/check.js':
        "require('assert').equal(require('lib').double(require('lib-too').add(1, 2)), 6);\n",
      'node_modules/.keep': '',
    },
    prepare(project) {
      symlinkSync('../packages/lib', project.path('node_modules/lib'), 'junction');
      symlinkSync(project.path('packages/lib'), project.path('node_modules/lib-too'), 'junction');
    },
    check: 'npm test -w app',
    path: 'packages/lib/index.js',
    fixes: [
      ['a - b', 'a + b'],
      ['a * 3', 'a * 2'],
    ],
  },
};

export function fixInTwoTries({ path, fixes, check }) {
  return [
    read(path),
    edit(path, ...fixes[0]),
    shell(check),
    edit(path, ...fixes[1]),
    shell(check),
    say('There were two bugs. Both are fixed, and the tests pass.'),
  ];
}
