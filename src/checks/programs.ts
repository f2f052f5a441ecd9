import type { CheckKind } from './check';
import { RUNNERS } from './runners/all';
import { cargo } from './runners/cargo';
import { pytest } from './runners/pytest';
import type { Runner } from './runners/runner';
import { inPackage, inPython, type Setting } from './settings';

/** A program that checks a project. */
export interface Program extends Pick<Runner, 'call' | 'settings'> {
  kind: CheckKind;
  runner?: Runner;
  /** The program runs tests in a way that Redline cannot follow, unless it writes JUnit XML. */
  isUnread?: boolean;
}

const program = (kind: CheckKind, call: RegExp, ...settings: Setting[]): Program => ({
  kind,
  call,
  settings,
});
const unread = (call: RegExp, ...settings: Setting[]): Program => ({
  ...program('tests', call, ...settings),
  isUnread: true,
});

export const PROGRAMS: Program[] = [
  ...RUNNERS.map((runner) => ({ ...program('tests', runner.call, ...runner.settings), runner })),
  unread(
    /^(ava|tap|uvu|jasmine|playwright test|(bun|deno) test)( |$)/,
    [/^((ava|playwright)\.config\.|\.taprc$|jasmine\.json$|bunfig\.toml$|deno\.jsonc?$)/],
    inPackage('ava', 'tap'),
  ),
  unread(/^(phpunit|bats|prove|(mix|swift|flutter|dart|meson) test)( |$)/, [
    /^phpunit\.xml(\.dist)?$/,
  ]),
  program(
    'tests',
    /^(tox|nox)( |$)/,
    [/^(tox\.(ini|toml)|noxfile\.py)$/],
    inPython('tox'),
    ...pytest.settings,
  ),
  program('tests', /^rake (test|spec)( |$)/, [/^Rakefile$/]),
  program('types', /^(tsc|tsgo|vue-tsc|svelte-check)( |$)/, [/^[jt]sconfig.*\.json$/]),
  program('types', /^mypy( |$)/, [/^\.?mypy\.ini$/], inPython('mypy')),
  program('types', /^pyright( |$)/, [/^pyrightconfig\.json$/], inPython('pyright')),
  program('types', /^cargo( [+-]\S+)* check( |$)/, ...cargo.settings),
  program(
    'lint',
    /^(eslint|oxlint|xo|standard)( |$)/,
    [/^(eslint\.config\.|\.eslint(rc|ignore)|\.oxlintrc)/],
    inPackage('eslintConfig', 'eslintIgnore', 'xo', 'standard'),
  ),
  program('lint', /^biome (check|lint|ci)( |$)/, [/^biome\.jsonc?$/]),
  program('lint', /^ruff check( |$)/, [/^\.?ruff\.toml$/], inPython('ruff')),
  program('lint', /^flake8( |$)/, [/^\.flake8$/], inPython('flake8')),
  program('lint', /^pylint /, [/^\.?pylintrc$/], inPython('pylint')),
  program('lint', /^cargo( [+-]\S+)* clippy( |$)/, ...cargo.settings, [/^\.?clippy\.toml$/]),
  program('lint', /^(go vet|golangci-lint run|staticcheck)( |$)/, [/^\.golangci\./]),
  program('lint', /^(shellcheck|rubocop)( |$)/, [/^\.(shellcheckrc|rubocop\.yml)$/]),
];

export function programOf(call: string[]): Program | undefined {
  const line = call.join(' ');
  return PROGRAMS.find((known) => known.call.test(line));
}
