import { basename, dirname } from 'node:path';
import { literal, type Word } from '../../exec/shell/script';
import type { ShellCommand } from '../../exec/shell/survey';
import { globMatcher } from '../../text/glob';
import { GitRules } from '../../workspace/git-rules';
import { statAt } from '../../workspace/list-tree';
import { relativeInside } from '../../workspace/paths';
import { repositoryOf } from '../../workspace/repository';
import { type Arguments, readArguments } from './arguments';
import { gitDoesMore } from './looking-git';
import { POSIX_READ_ONLY, POWERSHELL_READ_ONLY, type ReadOnlyProgram } from './read-only-programs';
import { AT_RUN_TIME, beyond, couldShow, doesMore, NO_RULE } from './sight';
import type { WorkingDirs } from './working-dirs';

const FIND_TESTS =
  /^(-(i?name|i?path|i?wholename|i?regex|regextype|x?type|m(in|ax)depth|size|[acm](time|min)|newer|perm|user|printf))$/;
const FIND_WORDS =
  /^(-(o|or|a|and|not|print0?|prune|empty|ls|depth|executable|true|false|quit)|[()!])$/;
const VERSION =
  /^(node|npm|pnpm|yarn|python3?|pip3?|cargo|rustc|java|ruby|make|cmake|gcc|clang|git) --version$|^(node|npm) -v$|^python3? -V$|^go version$/;

function findDoesMore(args: Word[], dirs: WorkingDirs): string | undefined {
  const end = args.findIndex(({ text }) => /^[-(!]/.test(text));
  const [starts, tests] = end === -1 ? [args, []] : [args.slice(0, end), args.slice(end)];
  for (let word = tests.shift(); word; word = tests.shift()) {
    if (FIND_TESTS.test(word.text)) tests.shift();
    // The command that -exec runs is judged separately.
    else if (word.text === '-exec')
      tests.splice(0, tests.findIndex(({ text }) => /^[;+]$/.test(text)) + 1);
    else if (!FIND_WORDS.test(word.text)) return doesMore(word.text);
  }
  return beyond(starts.length > 0 ? starts : [literal('.')], dirs);
}

/**
 * Whether a search through a folder would read this hidden file, whose path in that folder is
 * `below`.
 */
async function wouldRead(
  name: string,
  { flags }: Arguments,
  file: string,
  below: string,
): Promise<boolean> {
  const values = (flag: RegExp): string[] =>
    flags.flatMap(([own, value]) => (flag.test(own) ? (value?.text ?? '') : []));
  const isFolder = statAt(file)?.isDirectory() ?? false;
  const matches = (glob: string): boolean =>
    isFolder || globMatcher(glob)(below) || globMatcher(glob)(basename(file));
  if (name !== 'rg') {
    // grep reads a file that matches no --include or --exclude, unless --include comes first.
    if (flags.find(([own]) => /^(in|ex)clude$/.test(own))?.[0] === 'include')
      return values(/^include$/).some(matches);
    const excludes = (glob: string): boolean => !/[{(/[]/.test(glob) && matches(glob);
    return isFolder || values(/^include$/).length > 0 || !values(/^exclude$/).some(excludes);
  }
  const wanted = values(/^(g|glob)$/).filter((glob) => !glob.startsWith('!'));
  if (wanted.length > 0)
    return wanted.some((glob) => /\{.*\/.*\}/.test(glob) || matches(basename(glob)));
  if (values(/^(u|no-ignore)$/).length > 0 || process.env.RIPGREP_CONFIG_PATH) return true;
  if (/(^|\/)\./.test(below) && values(/^(\.|hidden|t|type)$/).length === 0) return false;
  const top = repositoryOf(dirname(file))?.top;
  return !top || !(await new GitRules(top).ignores(relativeInside(top, file) ?? '', isFolder));
}

async function contentDoesMore(
  name: string,
  given: Arguments,
  files: Word[],
  dirs: WorkingDirs,
): Promise<string | undefined> {
  const has = (flag: RegExp): boolean => given.flags.some(([own]) => flag.test(own));
  const isDeep =
    name === 'rg'
      ? !has(/^files$/)
      : name === 'diff' || (name.endsWith('grep') && has(/^(r|recursive)$/));
  if (!isDeep) return undefined;
  for (const dir of files.flatMap((word) => dirs.filesOf(word) ?? [])) {
    if (!statAt(dir)?.isDirectory()) continue;
    // diff follows the links in a folder.
    if (name === 'diff') return doesMore('a folder');
    for (const file of await dirs.disk.findHidden()) {
      const below = relativeInside(dir, file);
      if (below && (await wouldRead(name, given, file, below))) return couldShow(below);
    }
  }
  return undefined;
}

function textDoesMore(name: string, args: Word[]): string | undefined {
  const shown = args.find(({ computed }) => computed === 'environment');
  if (shown) return `It shows ${shown.text}, which may hold a secret.`;
  // `read` and `printf` can set a variable, and bash evaluates the index in its name.
  const names = name === 'read' ? args : name === 'printf' ? args.slice(0, 1) : [];
  const sets = names.find(
    ({ text, computed }) => computed || (name === 'read' ? /[[$]/ : /^-v|%n/).test(text),
  );
  return sets && doesMore(sets.text);
}

function readOnlyProgramOf({
  words: [program],
  dialect,
}: ShellCommand): [name: string, ReadOnlyProgram | undefined] {
  const name =
    dialect === 'posix'
      ? (program?.text.replace(/^\/(usr\/)?bin\//, '') ?? '')
      : (program?.text.toLowerCase() ?? '');
  const table = dialect === 'posix' ? POSIX_READ_ONLY : POWERSHELL_READ_ONLY;
  return [name, Object.hasOwn(table, name) ? table[name] : undefined];
}

/**
 * Returns why a part of a command does more than look at the workspace, or undefined if it only
 * looks.
 */
export async function whyNotALook(
  part: ShellCommand,
  all: ShellCommand[],
  dirs: WorkingDirs,
): Promise<string | undefined> {
  const [name, readOnly] = readOnlyProgramOf(part);
  const { dialect, piped, words } = part;
  const line = words.map(({ text }) => text).join(' ');
  const args = words.slice(1).flatMap((word) => {
    // The command in a process substitution is judged separately.
    if (word.computed && /^<\(.*\)$/s.test(word.text) && readOnly) return literal('/dev/null');
    const isList = dialect === 'powershell' && readOnly && readOnly.uses !== 'text';
    return isList
      ? word.text
          .split(',')
          .filter(Boolean)
          .map((text) => ({ ...word, text }))
      : word;
  });
  if (part.input?.computed && /\$/.test(part.input.text))
    return 'Its input shows variables, which may hold a secret.';
  if (readOnly?.uses === 'text') {
    return (
      textDoesMore(name, args) ??
      beyond(
        args.filter(({ isGlob }) => isGlob),
        dirs,
      )
    );
  }
  const made = args.filter(({ text }) => text !== '-p');
  if (/^(mkdir|touch)$/.test(name) && made.every((word) => dirs.namesScratch(word)))
    return undefined;
  const isKnown = readOnly || /^(git|find|test|\[)$/.test(name);
  if (
    !isKnown &&
    /^(set( [-+][eu]*o? ?(pipefail)?)+|date( -u)?( \+.*)?|command -v [\w. -]+)$/.test(line)
  )
    return textDoesMore(name, args);
  if (VERSION.test(line)) return undefined;
  if (!isKnown) return NO_RULE;
  if (dialect === 'posix' && /^(test|\[)$/.test(name)) {
    const unsafe = args.find(
      ({ text, computed, isOneWord }) =>
        text === '-v' || (computed && computed !== 'names' && !isOneWord),
    );
    return unsafe ? doesMore(unsafe.text) : textDoesMore(name, args);
  }
  if (args.some(({ computed }) => computed)) return AT_RUN_TIME;
  if (!dirs.folders?.every((dir) => dirs.isOwn(dir))) return 'It may run outside the workspace.';
  if (name === 'git') return gitDoesMore(args, dirs);
  if (!readOnly) return dialect === 'posix' ? findDoesMore(args, dirs) : NO_RULE;

  const given = readArguments(args, readOnly, dialect);
  if (typeof given === 'string') return doesMore(given);
  const { script, maxOperands = Number.POSITIVE_INFINITY, uses } = readOnly;
  const flagged = given.flags.filter(([flag]) => script?.flag?.test(flag));
  const scripts =
    flagged.length > 0
      ? flagged.flatMap(([, value]) => value ?? [])
      : given.operands.slice(0, script ? 1 : 0);
  const operands = given.operands.filter((word) => !scripts.includes(word) && word.text !== '-');
  if (scripts.some(({ text }) => script?.isHarmless?.(text) === false))
    return 'Its script may read, write or run something.';
  // An unquoted pattern may expand to several words, and the extra ones are then read as files.
  const globs = args.filter((word) => word.isGlob && !word.text.startsWith('-'));
  if (given.operands.length > maxOperands || (maxOperands === 1 && globs.length > 0))
    return doesMore('a second file');
  if (name === 'cd' && (operands.length === 0 || !dirs.after(part).folders))
    return 'It may leave the workspace.';
  if (dialect === 'powershell') {
    if (operands.some(({ text }) => /^\w{2,}:|::/.test(text))) return 'It looks beyond the files.';
    const listsFiles = all.some((other) =>
      /^(get-(child)?item|gci|ls|dir|resolve-path)$/.test(readOnlyProgramOf(other)[0]),
    );
    const takesFiles = uses === 'content' && operands.length === 0 && (listsFiles || !script);
    if (takesFiles) return AT_RUN_TIME;
  }
  const readsHere =
    operands.length === 0 && (uses === 'names' || name !== 'rg' || !(piped || part.input));
  const files = [...(readsHere ? [literal('.')] : operands), ...globs];
  // The redactor knows a credential only as it is written, and a filter could respell it.
  const isAsWritten = name === 'cat' && all.length === 1;
  const guarded =
    uses === 'content' &&
    !isAsWritten &&
    files.flatMap((word) => dirs.filesOf(word) ?? []).find(dirs.disk.holdsCredentials);
  if (guarded) return `${basename(guarded)} holds a credential, which read_file leaves out.`;
  return (
    beyond(files, dirs) ??
    (uses === 'content' ? contentDoesMore(name, given, files, dirs) : undefined)
  );
}
