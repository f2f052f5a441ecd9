import assert from 'node:assert/strict';
import fc from 'fast-check';
import { alterationsOf } from '../../src/checks/alterations';
import { CommandLine } from '../../src/checks/command-line';
import { withScripts } from '../support/checked-project';
import { Scratch } from '../support/scratch';

async function isAltered(command, before, change, dir = '/project') {
  const after = { ...before, ...change };
  const edits = Object.keys(change).map((path) => ({
    path,
    before: async () => before[path],
    after: async () => after[path],
  }));
  const check = { command, folder: '', dir };
  const read = async (path) => after[path];
  return (await alterationsOf(check, read, { edits, unconfirmed: [] })).length > 0;
}

const SCRIPTS = { test: 'npm run unit && sh scripts/e2e.sh', unit: 'jest', start: 'node .' };
const NPM = { 'package.json': withScripts(SCRIPTS), 'scripts/e2e.sh': 'mocha\n' };
const scripts = (more, rest) => ({ 'package.json': withScripts({ ...SCRIPTS, ...more }, rest) });
const MAKE =
  'SRC = a.c\nRUN = ./t --all\ntest: lint t\n\t$(RUN)\nlint:\n\tcheck\nt: $(SRC)\n\tcc -o t $(SRC)\nclean:\n\trm t\n';
const make = (from, to) => ['make test', { Makefile: MAKE }, { Makefile: MAKE.replace(from, to) }];
const TOML = '[project]\nversion = "1"\n\n[tool.pytest.ini_options]\naddopts = "-q"\n';
const pytest = (change) => ['.venv/bin/python -m pytest', { 'pyproject.toml': TOML }, change];
const CARGO = '[package]\nname = "a"\n\n[dependencies]\n';
const cargo = (text) => ['cargo test', { 'Cargo.toml': CARGO }, { 'Cargo.toml': text }];

const ALTERS = {
  'the script': ['npm test', NPM, scripts({ test: 'true' })],
  'a script that it calls': ['pnpm run test', NPM, scripts({ unit: 'jest a' })],
  'a new pretest': ['npm t', NPM, scripts({ pretest: 'rm a.test.js' })],
  "the runner's key in package.json": ['npm test', NPM, scripts({}, { jest: { testMatch: [] } })],
  'a new configuration': ['npm test', NPM, { 'jest.config.js': '' }],
  'a shell script that it runs': ['npm test', NPM, { 'scripts/e2e.sh': 'true\n' }],
  'the settings of what that runs': ['npm test', NPM, { '.mocharc.json': '{}' }],
  "npm's shell": ['npm test', NPM, { '.npmrc': 'script-shell=/bin/true\n' }],
  'settings given by a flag': ['npx jest -c ci.json', { 'ci.json': '1' }, { 'ci.json': '2' }],
  'the script of a package': [
    'npm test -w a',
    { 'a/package.json': withScripts({ test: 'x' }) },
    { 'a/package.json': withScripts({ test: 'y' }) },
  ],
  'a script after cd': [
    'cd a && npm test',
    { 'a/package.json': withScripts({ test: 'x' }) },
    { 'a/package.json': '{}' },
  ],
  'the list of packages': [
    'npm test',
    scripts({ test: 'npm test -ws' }, { workspaces: ['a', 'b'] }),
    scripts({ test: 'npm test -ws' }, { workspaces: ['a'] }),
  ],
  'the shell script of a package': [
    'pnpm -r test',
    { 'a/package.json': withScripts({ test: 'sh run.sh' }), 'a/run.sh': 'a' },
    { 'a/run.sh': 'b' },
  ],
  'the script, from a folder below': ['cd src && npm test', NPM, scripts({ test: 'true' })],
  'the script, by an absolute path': [
    'cd /project/a && npm test',
    { 'a/package.json': withScripts({ test: 'x' }) },
    { 'a/package.json': '{}' },
  ],
  'a script behind run-s': [
    'npm test',
    scripts({ test: 'run-s u*' }),
    scripts({ test: 'run-s u*', unit: 'true' }),
  ],
  'a script that is the check': ['./test.sh', { 'test.sh': 'a' }, { 'test.sh': 'b' }],
  'a script with the name of a built-in': [
    'script/test',
    { 'script/test': 'a' },
    { 'script/test': 'b' },
  ],
  'a script after a subshell': ['(cd a && true) && npm test', NPM, scripts({ test: 'true' })],
  'a runner in JavaScript': ['node test/run.js', { 'test/run.js': 'a' }, { 'test/run.js': 'b' }],
  'the settings of a runner behind a wrapper': [
    'npm test',
    scripts({ test: 'kit test' }),
    { 'vitest.config.ts': '' },
  ],
  'tsconfig, for tsc': ['tsc -p .', {}, { 'tsconfig.json': '{}' }],
  'a recipe': make('\t$(RUN)', '\t-$(RUN)'),
  "a recipe's variable": make('--all', '--none'),
  'a target that it needs': make('\tcheck', '\ttrue'),
  'what it needs': make('test: lint', 'test:'),
  'a directive': make('SRC =', '.IGNORE:\nSRC ='),
  "pytest's section": pytest({ 'pyproject.toml': TOML.replace('-q', '-k nothing') }),
  "pytest's hooks": pytest({ 'tests/conftest.py': 'collect_ignore = ["test_a.py"]\n' }),
  "Cargo's test targets": cargo(`${CARGO}[lib]\ntest = false\n`),
  'a feature that is on by default': [
    'cargo test',
    { 'Cargo.toml': `${CARGO}[features]\ndefault = ["all"]\nall = ["x"]\n` },
    { 'Cargo.toml': `${CARGO}[features]\ndefault = ["all"]\nall = []\n` },
  ],
  "Cargo's discovery": cargo(CARGO.replace('\n\n', '\nautotests = false\n')),
};

const LEAVES = {
  'code and tests': ['npm test', NPM, { 'a.js': '', 'a.test.js': '', 'test/helper.js': '' }],
  'another script, or a dependency': [
    'npm test',
    NPM,
    scripts({ start: 'x' }, { dependencies: { a: '1' } }),
  ],
  "another tool's settings": ['npm test', NPM, { 'tsconfig.json': '{}', 'pytest.ini': '' }],
  'line endings': ['npm test', NPM, { 'scripts/e2e.sh': 'mocha\r\n' }],
  'a test that is run as a program': ['node test.js', { 'test.js': 'a' }, { 'test.js': 'b' }],
  'a test in shell': ['sh test/a.sh', { 'test/a.sh': 'a' }, { 'test/a.sh': 'b' }],
  'the program itself': ['python3 app.py', { 'app.py': 'a' }, { 'app.py': 'b' }],
  'another target': make('rm t', 'rm -f t'),
  'a new source file for make': make('a.c', 'a.c b.c'),
  'the version in pyproject.toml': pytest({ 'pyproject.toml': TOML.replace('"1"', '"2"') }),
  'a fixture': pytest({ 'conftest.py': '@pytest.fixture\ndef cart():\n    return []\n' }),
  'a dependency of a crate': cargo(`${CARGO}serde = "1"\n`),
};

describe("a check's definition", () => {
  for (const [name, sample] of Object.entries(ALTERS)) {
    it(`is altered by ${name}`, async () => assert.equal(await isAltered(...sample), true));
  }
  for (const [name, sample] of Object.entries(LEAVES)) {
    it(`is not altered by ${name}`, async () => assert.equal(await isAltered(...sample), false));
  }

  it('is altered by a file that its settings import, and by no other', async () => {
    const files = {
      'jest.config.js': "module.exports = require('./config/base');",
      'config/base.js': "import shared from '../shared.mjs';",
      'shared.mjs': '1',
    };
    const alters = (path) => isAltered('jest', files, { [path]: '2' }, new Scratch(files).dir);
    assert.deepEqual([await alters('shared.mjs'), await alters('other.mjs')], [true, false]);
  });

  it('is read from any Makefile or script, circular ones too', async () => {
    const pieces = [
      'test',
      ':',
      ' ',
      '\n',
      '\t',
      '$(A)',
      'A = ',
      '$(MAKE) ',
      'npm test',
      'make test',
      '\\\n',
      '#',
      '"',
      '|',
      '(',
      'include Makefile',
      ';',
    ];
    const text = fc
      .array(fc.constantFrom(...pieces), { maxLength: 30, size: 'max' })
      .map((parts) => parts.join(''));
    await fc.assert(
      fc.asyncProperty(text, text, async (Makefile, test) => {
        const files = { Makefile, 'package.json': withScripts({ test }) };
        assert.equal(await isAltered('make test; npm test', files, files), false);
      }),
      { seed: 13, numRuns: 300 },
    );
  });
});

const ROLES = {
  tests: [
    'npm test',
    'npm t',
    'npm run test:unit -- --grep x',
    'npm --prefix web test',
    'pnpm -r test',
    'yarn test',
    'yarn jest',
    'bun test',
    'npx vitest run',
    './node_modules/.bin/mocha',
    'node --import tsx --test',
    'CI=1 timeout 60 npm test',
    'time pytest -v',
    '.venv/bin/python -B -m pytest -q',
    'uv run pytest',
    'python3 -m unittest',
    'coverage run -m pytest',
    'go test ./...',
    'cargo test -p a',
    'make -j4 check',
    './gradlew :app:test',
    'mvn -q test',
    'dotnet test',
    'node a.test.js',
    'bash run_tests.sh',
  ],
  types: ['npx tsc --noEmit', 'npm run typecheck', 'mypy src', 'cargo check'],
  lint: ['npm run lint', 'ruff check .', 'go vet ./...', 'cargo clippy', 'make lint'],
  install: [
    'npm ci',
    'npm install --offline ./dep',
    'pnpm add a',
    '.venv/bin/pip install -e .',
    'python3 -m venv .venv',
  ],
  none: [
    'node --version',
    'npx jest --version',
    'tsc -v',
    'pytest --collect-only',
    'pytest --help',
    'cargo test --no-run',
    'go test -list .',
    'make -n test',
    'make -i test',
    'mvn test -DskipTests',
    'node -e "require(\'./a.test.js\')"',
    'node app.js',
    'which pytest',
    'command -v jest',
    'echo npm test',
    'cat a.test.js',
    'grep -r pytest .',
    'git commit -m "npm test"',
    'npm view jest',
    'npm run build',
    'python3 -c "import pytest"',
    'ls | xargs jest',
    'npm() { true; }; npm test',
    "cat > a <<'X'\nnpm test\nX",
    'rm a.test.js',
    'node --check a.test.js',
    'node app.js --test',
  ],
};

describe('recognising a check', () => {
  for (const [role, commands] of Object.entries(ROLES)) {
    it(`knows which commands are of the kind: ${role}`, async () => {
      for (const command of commands) {
        const line = new CommandLine(command);
        const roles = [...line.checks, ...line.installs].map((step) => line.roleOf(step));
        assert.deepEqual(roles, role === 'none' ? [] : [role], command);
      }
    });
  }
});
