import assert from 'node:assert/strict';
import { chmodSync } from 'node:fs';
import { titleOf } from '../../src/checks/check';
import { findChecks } from '../../src/checks/find/find';
import { withScripts } from '../support/checked-project';
import { useEnvironment } from '../support/sandbox';
import { isWindows, Scratch } from '../support/scratch';

const TEST = withScripts({ test: 'node --test' });
const VENV = { 'env311/pyvenv.cfg': '', 'tests/test_a.py': '' };
const installed = (name) => ({ [`env311/lib/python3.11/site-packages/${name}/__init__.py`]: '' });

const workflow = (...lines) => ({
  '.github/workflows/ci.yml': JSON.stringify({
    jobs: { ci: { steps: lines.map((run) => ({ run })) } },
  }),
});

// The files; the checks; what is left out.
const PROJECTS = {
  npm: [
    {
      'package.json': withScripts({ test: 'jest', 'type-check': 'tsc', lint: 'eslint .' }),
      'node_modules/.bin/jest': '',
      'node_modules/.bin/tsc': '',
    },
    ['npm test', 'npm run type-check'],
    /^npm run lint is left out: eslint is not installed\.$/,
  ],
  'a script that would watch': [
    { 'package.json': withScripts({ test: 'vitest' }), 'node_modules/.bin/vitest': '' },
    ['npm test -- --run'],
  ],
  'pnpm, by its lock file': [{ 'package.json': TEST, 'pnpm-lock.yaml': '' }, ['pnpm test']],
  'a manager that is missing': [{ 'package.json': TEST, 'yarn.lock': '' }, ['npm test']],
  "a manager that is missing, and that Plug'n'Play needs": [
    { 'package.json': TEST, 'yarn.lock': '', '.pnp.cjs': '' },
    [],
    /yarn is not installed/,
  ],
  'a package that is not installed': [
    {
      'package.json': withScripts(
        { test: 'node --test', lint: 'node lint.js' },
        { dependencies: { a: '1' } },
      ),
    },
    [],
    /^npm test is left out: its dependencies are not installed.$/,
  ],
  'a test script that lints too': [
    {
      'package.json': withScripts({ test: 'node --test && eslint src test' }),
      '.eslintrc.json': '{}',
      'node_modules/.bin/eslint': '',
    },
    ['npm test'],
  ],
  'a linter that CI does not run': [
    { 'package.json': TEST, 'eslint.config.js': '', ...workflow('npm test') },
    ['npm test'],
  ],
  'what CI runs, as it runs it': [
    {
      'package.json': withScripts({
        'test:fast': 'node --test',
        release: 'node --test && npm publish',
      }),
      'eslint.config.js': '',
      'node_modules/.bin/eslint': '',
      'api/pytest.ini': '',
      'api/requirements.txt': '',
      ...workflow(
        'npm ci && npm run test:fast',
        'npx eslint src',
        'cd api && pytest tests/unit',
        'npm run release',
        `pytest \${{ matrix.flags }}`,
      ),
    },
    ['npm run test:fast', 'npx eslint src', 'pytest tests/unit (in api)'],
  ],
  'TypeScript with references': [
    { 'package.json': '{}', 'tsconfig.json': '{"references":[]}', 'node_modules/.bin/tsc': '' },
    ['node_modules/.bin/tsc -b'],
  ],
  'a mixed repository': [
    {
      'package.json': withScripts({ test: 'npm test -ws' }, { workspaces: ['apps/*'] }),
      'apps/web/package.json': withScripts({ test: 'node --test', lint: 'node lint.js' }),
      'services/api/pyproject.toml': '[tool.pytest.ini_options]\n',
    },
    ['npm test', 'npm run lint (in apps/web)', 'pytest (in services/api)'],
  ],
  "Django's own script, in a venv that is not active": [
    { ...VENV, 'runtests.py': '', Makefile: 'test:\n\t./runtests.py\n' },
    ['env311/bin/python runtests.py'],
  ],
  'a Makefile, in a venv that is not active': [
    { 'env311/pyvenv.cfg': '', 'env311/bin/behave': '', Makefile: 'test:\n\tbehave\n' },
    ['. env311/bin/activate && make test'],
  ],
  'CTest, and not the Makefile beside it': [
    {
      'CMakeLists.txt': 'enable_testing()\n',
      'out/CMakeCache.txt': '',
      Makefile: 'test:\n\t./t\n',
    },
    ['cmake --build out && ctest --test-dir out --output-on-failure'],
  ],
  'a package.json with a mark and CRLF': [{ 'package.json': `\ufeff${TEST}\r\n` }, ['npm test']],
  "npm's placeholder": [
    { 'package.json': withScripts({ test: 'echo "Error: no test specified" && exit 1' }) },
    [],
  ],
  'a linter that rewrites files': [
    { 'package.json': withScripts({ lint: 'node lint.js --fix' }) },
    [],
    /rewrites files/,
  ],
  'settings without a script': [
    {
      'package.json': '{}',
      'tsconfig.json': '{}',
      'eslint.config.js': '',
      'node_modules/.bin/tsc': '',
    },
    ['node_modules/.bin/tsc --noEmit'],
    /eslint is not installed/,
  ],
  'a damaged package.json': [
    { 'package.json': '{"scripts":' },
    [],
    /^package.json is not valid JSON/,
  ],
  'pytest in a venv of any name': [
    {
      ...VENV,
      ...installed('pytest'),
      ...installed('ruff'),
      'pyproject.toml': '[tool.ruff]\n[tool.mypy]\n',
    },
    ['env311/bin/python -m pytest', 'env311/bin/python -m ruff check --no-fix .'],
    /mypy is not installed in env311/,
  ],
  'a venv without pytest, though the system has one': [
    VENV,
    [],
    /pytest is not installed in env311/,
  ],
  'pytest without a venv': [{ 'pytest.ini': '' }, ['pytest']],
  Cargo: [
    { 'Cargo.toml': '[workspace]\n', 'clippy.toml': '' },
    ['cargo test --workspace'],
    /clippy is not installed/,
  ],
  'Go, whose Makefile adds nothing': [
    { 'go.mod': '', Makefile: 'test:\n\tgo test\n' },
    ['go test -v ./...', 'go vet ./...'],
  ],
  Make: [{ Makefile: 'all: a\ncheck lint: all\n\t./t\n' }, ['make check', 'make lint']],
  'a Cargo workspace with a large integer': [
    { 'Cargo.toml': 'workspace = { members = [] }\nmask = 0x7FFFFFFFFFFFFFFF\n' },
    ['cargo test --workspace'],
  ],
  'a manifest of Cargo that is no TOML': [
    { 'Cargo.toml': '[workspace' },
    ['cargo test --workspace'],
    /^Cargo.toml is not valid TOML/,
  ],
  Maven: [{ 'pom.xml': '' }, ['mvn test']],
  "Gradle's wrapper": [{ 'build.gradle.kts': '', gradlew: '' }, ['./gradlew test']],
  'Gradle without one': [{ 'build.gradle': '' }, [], /gradle is not installed/],
  '.NET': [{ 'Shop.sln': '' }, ['dotnet test']],
  'projects in folders': [
    { 'web/package.json': TEST, 'api/pom.xml': '', 'examples/go.mod': '' },
    ['mvn test (in api)', 'npm test (in web)'],
  ],
};

// The programs and the venvs here have the names and the layout of POSIX systems.
(isWindows ? describe.skip : describe)("finding a project's checks", () => {
  const programs = 'node npm npx cmake ctest pnpm pytest cargo go make mvn java dotnet'.split(' ');
  const bin = new Scratch(Object.fromEntries(programs.map((name) => [name, ''])));
  for (const name of programs) chmodSync(bin.path(name), 0o755);
  useEnvironment(() => ({ PATH: bin.dir }));

  for (const [name, [files, commands, leftOut = /^$/]] of Object.entries(PROJECTS)) {
    it(name, async () => {
      const project = new Scratch(files);
      for (const path of Object.keys(files))
        if (/bin\//.test(path)) chmodSync(project.path(path), 0o755);
      const found = await findChecks(project.dir);
      assert.deepEqual(found.checks.map(titleOf), commands);
      assert.match(found.leftOut.join('\n'), leftOut);
    });
  }

  it("uses the lock file and the programs at a monorepo's top", async () => {
    const top = new Scratch({
      'pnpm-lock.yaml': '',
      'node_modules/.bin/vitest': '',
      'app/package.json': withScripts({ test: 'vitest run' }),
    });
    chmodSync(top.path('node_modules/.bin/vitest'), 0o755);
    assert.deepEqual((await findChecks(top.path('app'))).checks.map(titleOf), ['pnpm test']);
  });
});
