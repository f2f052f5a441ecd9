import { posix } from 'node:path';
import { callOf, recipeOf } from '../checks/call';
import type { Check } from '../checks/check';
import type { Leaf, ReadText } from '../checks/definition';
import { roleOf, runsTestFile } from '../checks/roles';
import { quote } from '../exec/shell/quote';
import type { Word } from '../exec/shell/script';
import { stepsOf } from '../exec/shell/steps';
import { ancestorsOf } from '../workspace/paths';
import { SCRIPT, testNamesIn } from './test-files';

/** A test file, by its path below the first root. */
export interface TestFile {
  path: string;
  text: string;
}

/** How a runner is told to run one file. */
interface Form {
  /** Matches the start of the runner's call, up to its first option or operand. */
  start: RegExp;
  files: RegExp;
  /** Matches the options whose value is the next word. */
  takesValue?: RegExp;
  /** Matches the options that choose tests or measure coverage. */
  dropped?: RegExp;
  /** `file` is relative to the runner's folder. */
  choose(file: string, test: TestFile, read: ReadText): string[] | Promise<string[]>;
}

const LOOKS_LIKE_TESTS = /[*/]|^\.$|^(tests?|spec|src|lib)\b/;

async function inCargo(file: string, { path, text }: TestFile, read: ReadText): Promise<string[]> {
  let crate = '';
  for (const dir of ancestorsOf(path)) if (await read(`${dir}/Cargo.toml`)) crate = dir;
  const inside = posix.relative(crate, path);
  const manifest = ['--manifest-path', `${file.slice(0, -inside.length)}Cargo.toml`];
  const [, target, module] = /^tests\/([^/]+?)(?:\.rs$|\/(.*))/.exec(inside) ?? [];
  const names = ['--', ...testNamesIn(path, text)];
  if (target)
    return [...manifest, '--test', target, ...(module && module !== 'main.rs' ? names : [])];
  const isLibrary =
    !/^src\/(main\.rs|bin\/)/.test(inside) && (await read(posix.join(crate, 'src/lib.rs')));
  return [...manifest, isLibrary ? '--lib' : '--bins', ...names];
}

const FORMS: Form[] = [
  {
    start: /^(node|tsx)(?=( .*)? --test( |$))/,
    files: SCRIPT,
    takesValue: /^(-r|-C|--(import|require|loader|conditions|env-file|test-[\w-]+(?<!only|exit)))$/,
    dropped: /coverage/,
    choose: (file) => [file],
  },
  {
    start: /^(jest|react-scripts test)/,
    files: SCRIPT,
    takesValue: /^(-c|--(config|rootDir|env|preset|setupFiles\w*))$/,
    dropped: /^--(coverage$|testPathPatterns?\b)/,
    choose: (file) => ['--coverage=false', '--runTestsByPath', file],
  },
  {
    start: /^vitest( run)?/,
    files: SCRIPT,
    takesValue: /^(-c|-r|--(config|root|dir|project|environment))$/,
    dropped: /^--(coverage|run$)/,
    choose: (file) => ['--run', '--coverage.enabled=false', file],
  },
  {
    start: /^_?mocha/,
    files: SCRIPT,
    takesValue:
      /^(-[rRun]|--(require|reporter|ui|config|file|import|loader|node-option|opts|ignore|exclude))$/,
    choose: (file) => [file],
  },
  {
    start: /^(tape|tap|ava)/,
    files: SCRIPT,
    takesValue: /^(-r|--require)$/,
    choose: (file) => [file],
  },
  {
    start: /^(pytest|py\.test)/,
    files: /\.py$/,
    takesValue: /^(-[cpoW]|--(rootdir|basetemp|ignore|deselect|cov|junitxml))$/,
    choose: (file) => [file],
  },
  {
    start: /^unittest( discover)?/,
    files: /\.py$/,
    dropped: /^(-[spt]|discover)$/,
    choose: (file) => [file],
  },
  {
    start: /^go test/,
    files: /\.go$/,
    takesValue: /^-(tags|ldflags|gcflags|coverpkg|coverprofile)$/,
    dropped: /^-v$/,
    choose: (file, { path, text }) => {
      const names = testNamesIn(path, text).join('|');
      return ['-v', '-run', `^(${names})$`, `./${posix.dirname(file)}`];
    },
  },
  {
    start: /^cargo( \+\S+)? (test|t)\b/,
    files: /\.rs$/,
    takesValue: /^(-F|--(features|target|profile))$/,
    dropped:
      /^(--|-p|--(workspace|all|all-targets|lib|bins|tests?|doc|package|exclude|manifest-path))(=|$)/,
    choose: inCargo,
  },
];

/** Returns a runner's options, without the files that its call names. */
function optionsOf(args: Word[], { takesValue, dropped }: Form): Word[] {
  const end = args.findIndex(({ text }) => text === '--');
  return args.slice(0, end === -1 ? undefined : end).filter(({ text }, index) => {
    if (dropped?.test(text)) return false;
    if (text.startsWith('-')) return true;
    const option = args[index - 1]?.text ?? '';
    if (!/^-[^=]*$/.test(option) || dropped?.test(option)) return false;
    return takesValue?.test(option) || !LOOKS_LIKE_TESTS.test(text);
  });
}

/** Yarn and pnpm run an installed program by its name. */
function runnerCall({ step }: Leaf): string[] {
  const call = callOf(step.words);
  return recipeOf(call) ? call.slice(1) : call;
}

async function wordsFor(leaf: Leaf, test: TestFile, read: ReadText): Promise<string[] | undefined> {
  const file = posix.relative(leaf.folder, test.path).replace(/^-/, './-');
  const { words } = leaf.step;
  const call = runnerCall(leaf);
  if (file.startsWith('../')) return undefined;
  // Coverage of one file would fall short of the project's limits.
  const start = /^(c8|nyc)$/.test(words[0]?.text ?? '')
    ? words.findIndex(({ text }, index) => index > 0 && !text.startsWith('-'))
    : 0;
  const plain = (kept: Word[], chosen: string[]): string[] | undefined =>
    kept.some(({ computed }) => computed)
      ? undefined
      : [...kept.map(({ text }) => text), ...chosen];

  for (const form of FORMS.filter(({ files }) => files.test(file))) {
    const name = form.start.exec(call.join(' '))?.[0].split(' ');
    if (!name || name.at(-1) !== call[name.length - 1]) continue;
    const end = words.length - call.length + name.length;
    const own = words.slice(start, end).filter(({ text }) => !form.dropped?.test(text));
    return plain(
      [...own, ...optionsOf(words.slice(end), form)],
      await form.choose(file, test, read),
    );
  }
  const last = words.at(-1)?.text ?? '';
  const isAlike =
    runsTestFile(leaf.step) && words.length > 1 && posix.extname(last) === posix.extname(file);
  return isAlike ? plain(words.slice(start, -1), [file]) : undefined;
}

/** Whether a later step may need what this one makes or sets. */
function prepares({ step }: Leaf): boolean {
  const role = roleOf(step);
  if (role === 'types') return callOf(step.words)[0] === 'tsc' && !/--noEmit/.test(step.text);
  return (
    role === 'setup' ||
    role === 'build' ||
    (role === 'other' && !/lint|format|prettier|check/.test(step.text))
  );
}

/** Puts a runner's line after the steps of its check that build what it needs. */
function lineFor(check: Check, leaves: Leaf[], leaf: Leaf, text: string): Check {
  const all = [...leaves.slice(0, leaves.indexOf(leaf)).filter(prepares), leaf];
  const { folder } = all[0] ?? leaf;
  const steps = all.flatMap((one, index) => {
    const way = posix.relative(all[index - 1]?.folder ?? folder, one.folder);
    const own = one === leaf ? text : one.step.text;
    const isPackaged =
      one.isInPackage && roleOf(one.step) !== 'setup' && !/^(\w+=\S* )*node /.test(own);
    return [
      ...(way ? [`cd ${quote(way)}`] : []),
      isPackaged ? `npm exec --offline -c ${quote(own)}` : own,
    ];
  });
  return { ...check, folder, command: steps.join(' && ') };
}

/** Returns the command that runs only this file, as the check would run it. */
export async function commandFor(
  test: TestFile,
  check: Check,
  leaves: Leaf[],
  read: ReadText,
): Promise<Check | undefined> {
  for (const leaf of leaves) {
    const words = await wordsFor(leaf, test, read);
    if (words)
      return lineFor(
        check,
        leaves,
        leaf,
        [...leaf.step.variables, ...words.map((word) => quote(word))].join(' '),
      );
  }
  return undefined;
}

/** Picks the runner from the test file itself, for a check that does not show its runner. */
export async function usualCommandFor(
  test: TestFile,
  check: Check,
  read: ReadText,
): Promise<Check | undefined> {
  const usual: [applies: boolean, line: string][] = [
    [test.path.endsWith('.go'), 'go test'],
    [test.path.endsWith('.rs'), 'cargo test'],
    [/['"]node:test['"]/.test(test.text), 'node --test'],
    [SCRIPT.test(test.path), `node test${posix.extname(test.path)}`],
  ];
  const line = usual.find(([applies]) => applies)?.[1] ?? '';
  const leaves = (stepsOf(line) ?? []).map((step) => ({
    step,
    folder: check.folder,
    isInPackage: false,
  }));
  return commandFor(test, check, leaves, read);
}

/**
 * Returns only the test step of a check that also runs a linter or the like, which may fail before
 * the tests have run.
 */
export function testsOnly(check: Check, leaves: Leaf[]): Check | undefined {
  const [leaf, another] = leaves.filter(({ step }) => roleOf(step) === 'tests');
  const hasMore = leaves.some((one) => one !== leaf && !prepares(one));
  return leaf && !another && hasMore ? lineFor(check, leaves, leaf, leaf.step.text) : undefined;
}
