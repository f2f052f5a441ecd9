import { posix } from 'node:path';
import { callOf, recipeOf } from '../checks/call';
import type { Check } from '../checks/check';
import type { Leaf } from '../checks/definition';
import { roleOf, runsTestFile } from '../checks/roles';
import { RUNNERS } from '../checks/runners/all';
import { type OneFile, type ReadText, SCRIPT, type TestFile } from '../checks/runners/runner';
import { quote } from '../exec/shell/quote';
import type { Word } from '../exec/shell/script';
import { stepsOf } from '../exec/shell/steps';

const LOOKS_LIKE_TESTS = /[*/]|^\.$|^(tests?|spec|src|lib)\b/;

const FORMS = RUNNERS.flatMap(({ oneFile }) => oneFile ?? []);

/** Returns a runner's options, without the files that its call names. */
function optionsOf(args: Word[], { takesValue, dropped }: OneFile): Word[] {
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
