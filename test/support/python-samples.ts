import { VENV } from './runner-contract';

const CODE = 'def total(a, b):\n    return a + b\n';

export const PYTHON_BASE = { '.gitignore': '.venv\n.tox\n__pycache__\n', 'shop.py': CODE };

/** These tests suit pytest, unittest and Django alike. */
export function pythonSample(command, more = {}, parent = 'unittest.TestCase') {
  const head = `import unittest, shop, ${parent.replace(/\.\w+$/, '')}\nclass T(${parent}):\n`;
  const waits = "    @unittest.skip('later')\n    def test_waits(self): pass\n";
  const adds = '    def test_adds(self): self.assertEqual(shop.total(2, 3), 5)\n';
  return {
    command,
    files: {
      ...PYTHON_BASE,
      '.venv': `->${VENV}`,
      'test_a.py': `${head}${adds}    def test_holds(self): pass\n${waits}`,
      'test_b.py': `${head}    def test_other(self): pass\n`,
      ...more,
    },
    broken: { 'shop.py': CODE.replace('+', '-') },
    failure: ['test_a.T.test_adds', 'test_a.py:3', /-1 != 5/],
    skipsAll: { 'test_a.py': head + waits, 'test_b.py': '' },
    hasNone: { 'test_a.py': '', 'test_b.py': '' },
    unloadable: { 'shop.py': 'import missing\n' },
  };
}
