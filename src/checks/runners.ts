import { parseToml, valueAt } from '../text/toml';
import { parseJson } from '../util/text';
import type { CheckKind } from './check';

/**
 * A file that configures a runner, and the part of it that does so. By default the whole file
 * counts.
 */
type Setting = [name: RegExp, part?: (text: string, path: string) => string];

export interface Runner {
  kind: CheckKind;
  /** The pattern is tested against the program's name and its arguments. */
  line: RegExp;
  settings: Setting[];
}

function inPackage(...keys: string[]): Setting {
  const part = (text: string): string => {
    const json = (parseJson(text) ?? {}) as Record<string, unknown>;
    return keys.map((key) => JSON.stringify(json[key]) ?? '').join('');
  };
  return [/^package\.json$/, part];
}

/** Keeps the blocks that begin with a wanted line, without their blank lines and comments. */
function blocks(start: RegExp, wanted: RegExp): (text: string) => string {
  return (text) =>
    text
      .split(start)
      .filter((block) => wanted.test(block))
      .flatMap((block) => block.split('\n').filter((line) => !/^\s*(#|$)/.test(line)))
      .join('\n');
}

const sections = (wanted: RegExp): ((text: string) => string) => blocks(/^(?=\[)/m, wanted);
const without =
  (unwanted: RegExp): Setting[1] =>
  (text) =>
    text.replace(unwanted, '').replace(/\s+/g, ' ');

function withoutBigInts(_: string, value: unknown): unknown {
  return typeof value === 'bigint' ? String(value) : value;
}

/** Lists the features that Cargo turns on by default, with those that they turn on in turn. */
function defaultFeatures(text: string): string {
  const features = new Map(Object.entries(parseToml(text)?.features ?? {}));
  const on = new Set(['default']);
  for (const name of on)
    for (const other of [features.get(name) ?? []].flat()) on.add(String(other));
  return [...on].slice(1).sort().join();
}

/** Gives the values at these keys. A file that is no TOML counts whole, since any change may matter. */
function inToml(...keys: string[]): (text: string) => string {
  return (text) => {
    const table = parseToml(text);
    return table
      ? keys.map((key) => JSON.stringify(valueAt(table, key), withoutBigInts) ?? '').join('')
      : text;
  };
}

function inPython(tool: string): Setting {
  const inIni = sections(new RegExp(`^\\[(tool:)?${tool}\\b`));
  return [
    /^(pyproject\.toml|setup\.cfg|tox\.ini)$/,
    (text, path) => (path.endsWith('.toml') ? inToml(`tool.${tool}`) : inIni)(text),
  ];
}

const PYTEST: Setting[] = [
  [/^\.?pytest\.(ini|toml)$/],
  inPython('pytest'),
  // Fixtures are tests. Hooks decide what runs, and what counts as a failure.
  [/^conftest\.py$/, blocks(/^(?=\w)/m, /^(def pytest_|collect_ignore|pytest_plugins)/)],
];

const CARGO: Setting[] = [
  [/^Cargo\.toml$/, defaultFeatures],
  [
    /^Cargo\.toml$/,
    inToml(
      ...['lib', 'test', 'bin', 'lints', 'profile.test', 'profile.dev'],
      ...['members', 'default-members', 'exclude', 'lints'].map((key) => `workspace.${key}`),
      ...['lib', 'bins', 'tests', 'examples', 'benches'].map((key) => `package.auto${key}`),
    ),
  ],
  [
    /^(config\.toml|nextest\.toml|\.?clippy\.toml)$/,
    inToml('alias', 'build', 'env', 'target', 'profile'),
  ],
];

export const RUNNERS: Runner[] = [
  {
    kind: 'tests',
    line: /^(node|tsx)( -\S+( [^-\s]\S*)?)*? --test( |$)/,
    settings: [[/^node\.config\.json$/]],
  },
  {
    kind: 'tests',
    line: /^(jest|react-scripts test)( |$)/,
    settings: [[/^jest[\w.-]*\.config\./], inPackage('jest')],
  },
  {
    kind: 'tests',
    line: /^vitest(?! (list|init|bench))( |$)/,
    settings: [[/^vitest[\w.-]*\.(config|workspace)\.|^vite\.config\./]],
  },
  {
    kind: 'tests',
    line: /^_?mocha( |$)/,
    settings: [[/^(\.mocharc\.|mocha\.opts$)/], inPackage('mocha')],
  },
  {
    kind: 'tests',
    line: /^(ava|tap|tape|uvu|jasmine|borp|playwright test|(bun|deno) test)( |$)/,
    settings: [
      [/^((ava|playwright)\.config\.|\.taprc$|jasmine\.json$|bunfig\.toml$|deno\.jsonc?$)/],
      inPackage('ava', 'tap'),
    ],
  },
  { kind: 'tests', line: /^(pytest|py\.test)( |$)/, settings: PYTEST },
  {
    kind: 'tests',
    line: /^(tox|nox)( |$)/,
    settings: [[/^(tox\.(ini|toml)|noxfile\.py)$/], inPython('tox'), ...PYTEST],
  },
  { kind: 'tests', line: /^(unittest|python[\d.]* (\.\/)?manage\.py test)( |$)/, settings: [] },
  { kind: 'tests', line: /^(go test|gotestsum)( |$)/, settings: [[/^go\.work$/]] },
  { kind: 'tests', line: /^cargo( [+-]\S+)* (test|t|nextest run)( |$)/, settings: CARGO },
  {
    kind: 'tests',
    line: /^mvnw?( \S+)* (test|verify)( |$)/,
    settings: [
      [/^pom\.xml$/, without(/<(dependencies|version|description)>[\s\S]*?<\/\1>/g)],
      [/^maven\.config$/],
    ],
  },
  {
    kind: 'tests',
    line: /^gradlew?( \S+)* \S*(test|Test|check)( |$)/,
    settings: [
      [/^(build|settings)\.gradle(\.kts)?$/, without(/^dependencies \{[\s\S]*?^\}|^version\b.*/gm)],
    ],
  },
  {
    kind: 'tests',
    line: /^dotnet test( |$)/,
    settings: [
      [/\.(runsettings|slnx?)$/],
      [/\.([cf]sproj|props)$/, without(/<(Package|Project)Reference [^>]*\/>|<\/?ItemGroup>/g)],
    ],
  },
  {
    kind: 'tests',
    line: /^(ctest|rspec|phpunit|bats|prove|(rake|mix|swift|flutter|dart|meson) test)( |$)/,
    settings: [[/^(\.rspec|phpunit\.xml(\.dist)?|Rakefile|CTestCustom\.cmake)$/]],
  },
  {
    kind: 'types',
    line: /^(tsc|tsgo|vue-tsc|svelte-check)( |$)/,
    settings: [[/^[jt]sconfig.*\.json$/]],
  },
  { kind: 'types', line: /^mypy( |$)/, settings: [[/^\.?mypy\.ini$/], inPython('mypy')] },
  {
    kind: 'types',
    line: /^pyright( |$)/,
    settings: [[/^pyrightconfig\.json$/], inPython('pyright')],
  },
  { kind: 'types', line: /^cargo( [+-]\S+)* check( |$)/, settings: CARGO },
  {
    kind: 'lint',
    line: /^(eslint|oxlint|xo|standard)( |$)/,
    settings: [
      [/^(eslint\.config\.|\.eslint(rc|ignore)|\.oxlintrc)/],
      inPackage('eslintConfig', 'eslintIgnore', 'xo', 'standard'),
    ],
  },
  { kind: 'lint', line: /^biome (check|lint|ci)( |$)/, settings: [[/^biome\.jsonc?$/]] },
  { kind: 'lint', line: /^ruff check( |$)/, settings: [[/^\.?ruff\.toml$/], inPython('ruff')] },
  { kind: 'lint', line: /^flake8( |$)/, settings: [[/^\.flake8$/], inPython('flake8')] },
  { kind: 'lint', line: /^pylint /, settings: [[/^\.?pylintrc$/], inPython('pylint')] },
  {
    kind: 'lint',
    line: /^cargo( [+-]\S+)* clippy( |$)/,
    settings: [...CARGO, [/^\.?clippy\.toml$/]],
  },
  {
    kind: 'lint',
    line: /^(go vet|golangci-lint run|staticcheck)( |$)/,
    settings: [[/^\.golangci\./]],
  },
  {
    kind: 'lint',
    line: /^(shellcheck|rubocop)( |$)/,
    settings: [[/^\.(shellcheckrc|rubocop\.yml)$/]],
  },
];

export function runnerOf(args: string[]): Runner | undefined {
  const line = args.join(' ');
  return RUNNERS.find((runner) => runner.line.test(line));
}
