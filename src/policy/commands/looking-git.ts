import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { literal, type Word } from '../../exec/shell/script';
import { git } from '../../workspace/git';
import { statAt } from '../../workspace/list-tree';
import { repositoryOf } from '../../workspace/repository';
import type { Shape } from './rule';
import { beyond, couldShow, doesMore, NO_RULE } from './sight';
import type { WorkingDirs } from './working-dirs';

const PROBE_MS = 3000;
const SHOWS_NO_CONTENT =
  /^(status|ls-files|ls-tree|rev-parse|rev-list|merge-base|describe|shortlog|check-ignore|name-rev|show-ref|for-each-ref|count-objects)$/;
const LISTS =
  /^(branch( (-a|-r|-v|-vv|--all|--remotes|--show-current|--(no-)?merged|--(sort|format)=\S+))*( (--list|-l|--contains|--merged)( [^-]\S*)?)?|tag( (-n\d*|--sort=\S+))*( (-l|--list|--contains|--points-at)( [^-]\S*)?)?( --sort=\S+)?|remote( -v)?|stash (list|show)|worktree list|reflog( -\d+| -n \d+)?|submodule status|config( --get)? user\.(name|email))$/;
const PRINTS_CONTENT =
  /^git (diff\S*|log|show|blame|annotate|grep|cat-file|format-patch|archive|whatchanged|range-diff|fast-export|merge-tree|request-pull)( |$)/;
const MAY_PRINT_A_PATCH = /^git (stash|reflog|status|commit|add|checkout|restore|reset)( |$)/;
// Git takes any unique start of a long flag.
const DOES_MORE = [
  'output',
  'ext-diff',
  'textconv',
  'no-index',
  'open-files-in-pager',
  'untracked',
  'no-exclude-standard',
  'contents',
  'show-signature',
  'verbose',
  'exclude-from',
  'ignore-revs-file',
  'stdin',
  'recurse-submodules',
  'submodule',
  'help',
];
const IS_OWN_FLAG = /^--(text|exclude|no-ext-diff)(=|$)/;
const SHORT_DOES_MORE: Record<string, RegExp> = {
  status: /^-\w*v/,
  grep: /^-\w*[Of]/,
  blame: /^-S/,
  'ls-files': /^-\w*X/,
};
// These flags would put something else in front of a file's name in the output.
const DECORATES = /^--(gra|col|line-p|heading|break)/;
const SUMMARY =
  /^(--(stat|numstat|shortstat|name-only|name-status|summary|no-patch|quiet)(=|$)|-s$)/;
const PATCH =
  /^(--(pa|un|word-diff|color-words|cc|dd|binary|check|diff-merges|remerge)|-[a-zA-Z]*[puUcm])/;

/** A repository that was committed as plain files has a configuration that can run programs. */
function liesInBareRepository(dir: string): boolean {
  if (existsSync(join(dir, '.git')) || dirname(dir) === dir) return false;
  return existsSync(join(dir, 'HEAD')) || liesInBareRepository(dirname(dir));
}

/** Asks git which files the same command would show. */
async function hiddenInOutput(args: string[], dirs: WorkingDirs): Promise<string | undefined> {
  for (const dir of dirs.existingFolders) {
    const top = repositoryOf(dir)?.top;
    if (!top) continue;
    const output = await git(dir, args, AbortSignal.timeout(PROBE_MS)).catch((error) =>
      args[0] === 'grep' && /Command failed/.test(error.message) ? '' : undefined,
    );
    if (output === undefined) return 'Which files it would show cannot be told.';
    const names = new Set(
      output
        .split(/[\0\n]/)
        .map((name) => name.replace(/^[^:]*:/, ''))
        .filter(Boolean),
    );
    const hidden = [...names].find((name) =>
      [top, dir].some((from) => dirs.disk.hides(join(from, name), false)),
    );
    if (hidden) return couldShow(hidden);
  }
  return undefined;
}

/**
 * Finds an operand that is the id of a blob or a tree, which shows content and says nothing of its
 * path.
 */
async function namelessAmong(operands: Word[], dirs: WorkingDirs): Promise<string | undefined> {
  const ids = operands.map(({ text }) => text).filter((text) => /^[0-9a-f]{4,}\b[^:]*$/.test(text));
  for (const dir of ids.length > 0 ? dirs.existingFolders : []) {
    const input = ids.flatMap((id) => id.split(/\.{2,}/)).join('\n');
    const kinds = await git(dir, ['cat-file', '--batch-check'], undefined, {}, input).catch(
      () => '',
    );
    const id = /^(\w+) (blob|tree) /m.exec(kinds)?.[1];
    if (id) return id;
  }
  return undefined;
}

/**
 * Says why a git command could print a hidden file from any commit. It is for commands that a
 * prefix allows and that do more than look.
 */
export async function gitCouldShowHidden(
  { line, flags }: Shape,
  dirs: WorkingDirs,
): Promise<string | undefined> {
  const hasPatch = flags.some((flag) => /^(-[a-z]*[pv]|--(patch|verbose))/.test(flag));
  if (!PRINTS_CONTENT.test(line) && !(hasPatch && MAY_PRINT_A_PATCH.test(line))) return undefined;
  for (const dir of [...dirs.existingFolders, ...dirs.disk.roots]) {
    const top = repositoryOf(dir)?.top;
    const blobs = top ? await dirs.disk.findHiddenInGit(top).catch(() => undefined) : [];
    if (blobs?.length !== 0) return "It could show a hidden file that is in git's history.";
  }
  return undefined;
}

/** Returns why a git command does more than look, or undefined if it only looks. */
export async function gitDoesMore(
  [first, ...args]: Word[],
  dirs: WorkingDirs,
): Promise<string | undefined> {
  const command = first?.text ?? '';
  if (command === '--no-pager') return gitDoesMore(args, dirs);
  if (command === '-C' && args[0]) {
    return beyond([args[0]], dirs) ?? gitDoesMore(args.slice(1), dirs.at(args[0]));
  }
  const texts = args.map(({ text }) => text);
  if (dirs.existingFolders.some(liesInBareRepository))
    return 'It would run in a repository that is part of the project.';
  if (LISTS.test([command, ...texts].join(' '))) return undefined;
  if (!SHOWS_NO_CONTENT.test(command) && !/^(diff|log|show|blame|grep)$/.test(command))
    return NO_RULE;

  const flags = texts
    .slice(0, texts.includes('--') ? texts.indexOf('--') : undefined)
    .filter((text) => text.startsWith('-'));
  const unsafe = flags.find((flag) => {
    const name = /^--([^=]{2,})/.exec(flag)?.[1];
    if (!name) return (SHORT_DOES_MORE[command] ?? /^-O/).test(flag);
    return !IS_OWN_FLAG.test(flag) && DOES_MORE.some((other) => other.startsWith(name));
  });
  if (unsafe) return doesMore(unsafe);
  // Given a path outside its repository, `git diff` compares any two files.
  const operands = args.filter(({ text }) => !flags.includes(text) && text !== '--');
  const paths = operands.filter((word) => dirs.filesOf(word)?.some(statAt) ?? true);
  const inHistory = [
    ...operands.map(({ text }) => text),
    ...flags.filter((flag) => flag.startsWith('-L')),
  ]
    .filter((text) => text.includes(':') || command === 'blame')
    .map((text) => literal(text.replace(/^.*:/, '')));
  const isPath = ({ text }: Word): boolean => /^[\w.@][^\s,]*$/.test(text);
  const outside = beyond([...paths, ...inHistory.filter(isPath)], dirs);
  if (outside || SHOWS_NO_CONTENT.test(command) || command === 'blame') return outside;
  if (
    command === 'diff' &&
    dirs.existingFolders.some((dir) => !repositoryOf(dir)) &&
    paths.length > 0
  )
    return doesMore('no repository');

  const nameless = await namelessAmong(operands, dirs);
  if (nameless) return `Which file ${nameless} is cannot be told.`;
  const plain = texts.filter((text) => !DECORATES.test(text));
  const hasPatch = flags.some((flag) => PATCH.test(flag));
  if (command === 'grep') return hiddenInOutput(['grep', '-l', '-z', '--no-color', ...plain], dirs);
  if (!hasPatch && (command === 'log' || flags.some((flag) => SUMMARY.test(flag))))
    return undefined;
  const rest = plain.filter((text) => !SUMMARY.test(text) && text !== '--check');
  const quiet = command === 'diff' ? [] : ['--format='];
  return hiddenInOutput(
    [command, '--name-only', '--no-renames', '--no-ext-diff', '-z', ...quiet, ...rest],
    dirs,
  );
}
