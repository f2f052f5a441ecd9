import { literal } from '../exec/shell/script';
import type { Step } from '../exec/shell/steps';
import { isTestFile } from '../workspace/file-kinds';
import { callOf, recipeOf } from './call';
import type { CheckKind } from './check';
import { programOf } from './programs';

/** What a step is for. `setup` only prepares the shell, and `looks` changes no file. */
export type StepRole = CheckKind | 'install' | 'setup' | 'build' | 'looks' | 'other';

const NAMES: [CheckKind, RegExp][] = [
  ['types', /^(type-?check|check[:-]?types|types|tsc|mypy|test[:-]types)([:_-].*)?$/],
  ['lint', /^(lint|eslint|vet|clippy|test[:-]lint)([:_-].*)?$/],
  ['tests', /^((unit|integration)[:_-]?)?(tests?|spec|e2e|check|unit|verify)([:_-].*)?$/],
];
// These flags ask about a runner, or tell it to run nothing or to forgive everything.
const PROBES =
  /^(--(version|help|list|listTests|list-tests|collect-?only|co|fixtures|markers|setup-(plan|only)|no-run|dry-run|just-print|ignore-errors|init|show-?config|showConfig|clearCache|listFilesOnly|noCheck|print-config|env-info|exit-zero|show-only|notest|show-(files|settings))|-(h|V|list|version)|-D(skipTests|maven\.test\.(skip|failure\.ignore)))(=|$)/;
const OWN_PROBES: [program: RegExp, flag: RegExp][] = [
  [/^(tsc|jest|eslint|npm|pnpm|yarn|bun|node|vitest|g?make|mvnw?|gradlew?|rspec)$/, /^-v$/],
  [/^g?make$/, /^-[a-z]*[niqt][a-z]*$/],
  [/^go$/, /^-[cn]$/],
  [/^gradlew?$/, /^-[xm]$/],
  [/^(ctest|tox|nox)$/, /^-[Nl]$/],
];
const INSTALLS =
  /^((npm|pnpm|yarn|bun)( -\S+( [^-\s]\S*)?)*? (i|ci|install|add)|yarn$|(uv )?pip3? install|uv (sync|add|venv)|venv|virtualenv|(poetry|pdm|bundle|composer) (install|add|require))( |$)/;
const SETS_UP = /^((cd|export|set)( |$)|(source|\.) \S*activate$)/;
const BUILDS = /^(cargo build|go build|cmake|ninja|dotnet build)( |$)/;
const LOOKS =
  /^(ls|pwd|cat|head|tail|wc|echo|printf|grep|egrep|rg|sort|uniq|cut|tr|tee|awk|jq|column|diff|which|tree|date|true|false|:|exit|sleep|test|sed(?!.* (-\w*i|--in-place))|git( --no-pager)? (status|diff|log|show))( |$)/;
const INTERPRETER = /^(node|tsx|python[\d.]*|ruby|(ba)?sh)$/;
const NO_MATTER =
  /^(-[qvxs]+|--(quiet|verbose|silent|bail|run|(no-)?colou?r|no-header|(tb|reporter|test-reporter|color|maxfail|loglevel)=.*)|--|run)$/;

function isProbe([program = '', ...args]: string[]): boolean {
  const own = OWN_PROBES.filter(([name]) => name.test(program)).map(([, flag]) => flag);
  const ownArgs = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  return (
    args.some((arg) => PROBES.test(arg)) ||
    ownArgs.some((arg) => own.some((flag) => flag.test(arg)))
  );
}

/** Whether the step runs a test file as a program, or a script that is named for testing. */
function runsTestFile({ words }: Step): boolean {
  const [program = '', ...args] = callOf(words);
  const file = INTERPRETER.test(program)
    ? args.find((arg) => !arg.startsWith('-'))
    : words[0]?.text;
  const isInline = args.some((arg) => /^(-[cepn]|--(eval|print|check))$/.test(arg));
  const isNamedSo =
    /\.\w+$|\/tests?$/.test(file ?? '') &&
    isTestFile(file?.replace(/run[_-]?(?=test)/, '').replace(/\/tests?$/, '$&.sh') ?? '');
  return isNamedSo && !isInline && !programOf([program, ...args]);
}

/** Returns the script that a step passes to a shell, as in `bash -c 'npm test'`. */
export function innerScriptOf({ words }: Step): string | undefined {
  const [program = '', flag = '', script] = callOf(words);
  return /^(ba|z|da)?sh$/.test(program) && /^-\w*c$/.test(flag) ? script : undefined;
}

function plainStep(step: Step, text: string): Step {
  const words = text
    .trim()
    .split(/\s+/)
    .filter((word) => !/^(\w+=|\d?>)/.test(word));
  return { ...step, words: words.map(literal) };
}

export function roleOf(step: Step): StepRole {
  const call = callOf(step.words);
  const line = call.join(' ');
  if (SETS_UP.test(step.words.map(({ text }) => text).join(' '))) return 'setup';
  // A script of the project's may have the name of one of the shell's own commands.
  const isScript = /^[^/].*\//.test(step.words[0]?.text ?? '');
  if (LOOKS.test(line) && !isScript) return 'looks';
  if (/^\S+ --version$|^(node|npm|pnpm|yarn) -v$/.test(line)) return 'looks';
  if (isProbe(call)) return 'other';
  const inner = innerScriptOf(step)
    ?.split(/&&|\|\|?|[;\n]/)
    .map((part) => roleOf(plainStep(step, part)));
  if (inner) return inner.find(isCheck) ?? 'other';
  if (INSTALLS.test(line)) return 'install';

  const recipe = recipeOf(call);
  const named = NAMES.find(([, name]) => recipe?.names.some((given) => name.test(given)))?.[0];
  // Yarn and pnpm run an installed program by its name.
  const direct = programOf(recipe?.file === 'package.json' && !named ? call.slice(1) : call);
  const kind = named ?? direct?.kind ?? (runsTestFile(step) ? 'tests' : undefined);
  if (kind) return kind;
  const isBuild = recipe?.names.every((name) => /^(all|build|compile)([:_-].*)?$/.test(name));
  return isBuild || BUILDS.test(line) ? 'build' : 'other';
}

export function isCheck(role: StepRole): role is CheckKind {
  return role === 'tests' || role === 'types' || role === 'lint';
}

/**
 * Returns the same text for two spellings of one check, such as `npx jest --verbose` and `jest`.
 */
export function spellingOf({ words, variables }: Step): string {
  const matter = variables.filter(
    (text) => !/^(CI|NO_COLOR|FORCE_COLOR|RUST_BACKTRACE)=/.test(text),
  );
  const call = callOf(words).filter((word) => !NO_MATTER.test(word));
  return [...matter, ...call].join(' ').replace(/^npm t$/, 'npm test');
}
