import { posix } from 'node:path';
import { messageOf } from '../util/errors';
import { oneLine } from '../util/text';
import { traced } from '../util/trace';
import { joinPath } from '../workspace/paths';
import { globsIn, parseDocument } from './front-matter';
import { readFrom, type Shelf } from './shelf';

export type Condition =
  | { when: 'always' }
  /** The globs start at the rule's folder. */
  | { when: 'touched'; globs: string[] }
  /** The model reads the rule if its description fits the task. */
  | { when: 'wanted'; description: string }
  | { when: 'never'; why: string; isFault?: boolean };

export interface RuleFile {
  shelf: Shelf;
  path: string;
  /** The rule holds in this folder. */
  folder: string;
  text: string;
  condition: Condition;
}

interface Convention {
  /** The path names a file or, with `ending`, a folder of files that have that ending. */
  path: string;
  ending?: RegExp;
  /** Reads a rule's condition, in conventions whose files start with front matter. */
  conditionOf?(fields: Record<string, unknown>): Condition;
  hasImports?: boolean;
}

const ALWAYS: Condition = { when: 'always' };
const MAX_DEPTH = 5;
const CODE = /^ *(```+|~~~+)[\s\S]*?(?:^ *\1|(?![\s\S]))|`[^`\n]*`/gm;
const CODE_OR_COMMENT = new RegExp(
  `${CODE.source}|^ {0,3}<!--[\\s\\S]*?(?:-->[ \\t]*\\r?\\n?|(?![\\s\\S]))`,
  'gm',
);
const IMPORT = /(?<![^\s(*])@((?:\\ |\S)+?)(?=(?:#\S*|[,.;:!?)*]*)(?:\s|$))/g;

function byGlobs(field: unknown): Condition | undefined {
  const globs = globsIn(field);
  const coversAll = globs.some((glob) => /^(\*\*\/)?\*{1,2}$/.test(glob));
  if (coversAll && !globs.some((glob) => glob.startsWith('!'))) return ALWAYS;
  return globs.length > 0 ? { when: 'touched', globs } : undefined;
}

function byDescription({ description }: Record<string, unknown>): Condition {
  return description
    ? { when: 'wanted', description: oneLine(String(description), 240) }
    : { when: 'never', why: 'it has no paths and no description. Attach it with @ to use it.' };
}

const CLAUDE_RULES: Convention = {
  path: '.claude/rules',
  ending: /\.md$/,
  conditionOf: ({ paths, globs }) => byGlobs(paths ?? globs) ?? ALWAYS,
  hasImports: true,
};

const OF_A_PROJECT: Convention[] = [
  { path: 'AGENTS.md' },
  { path: 'CLAUDE.md', hasImports: true },
  { path: '.claude/CLAUDE.md', hasImports: true },
  { path: 'CLAUDE.local.md', hasImports: true },
  CLAUDE_RULES,
  { path: '.github/copilot-instructions.md' },
  {
    path: '.github/instructions',
    ending: /\.instructions\.md$/,
    conditionOf: (fields) => byGlobs(fields.applyTo) ?? byDescription(fields),
  },
  { path: '.cursorrules' },
  {
    path: '.cursor/rules',
    ending: /\.mdc?$/,
    conditionOf: (fields) =>
      String(fields.alwaysApply) === 'true'
        ? ALWAYS
        : (byGlobs(fields.globs) ?? byDescription(fields)),
  },
];

const OF_THE_USER: Convention[] = [
  { path: '.agents/AGENTS.md' },
  { path: '.codex/AGENTS.md' },
  { path: '.claude/CLAUDE.md', hasImports: true },
  CLAUDE_RULES,
];

async function pathsOf(shelf: Shelf, path: string, ending?: RegExp, depth = 0): Promise<string[]> {
  const kind = (await shelf.workspace.stat(path))?.kind;
  if (!kind) return [];
  if (!ending || (kind !== 'folder' && ending.test(path))) return [path];
  if (kind === 'file' || depth === MAX_DEPTH) return [];
  const entries = await shelf.workspace.list(path).catch(traced(`Listing ${path}`, []));
  const names = entries.map(([name]) => name).sort();
  const below = names.map((name) => pathsOf(shelf, `${path}/${name}`, ending, depth + 1));
  return (await Promise.all(below)).flat();
}

/** In Claude Code's files, a comment that starts its line is a note for people. */
function withoutComments(text: string): string {
  return text
    .replace(CODE_OR_COMMENT, (found) =>
      /^ *<!--/.test(found) && found.includes('-->') ? '' : found,
    )
    .trim();
}

function failed(file: RuleFile, why: string): RuleFile {
  return { ...file, text: '', condition: { when: 'never', why, isFault: true } };
}

/** What a file imports holds where and when the file does. */
async function importsOf(file: RuleFile, known: Set<string>, depth = 1): Promise<RuleFile[]> {
  const found: RuleFile[] = [];
  for (const [, written = ''] of file.text.replace(CODE, '').matchAll(IMPORT)) {
    const name = written.replaceAll('\\ ', ' ');
    const isRooted = /^(~|\/|\w:)/.test(name);
    const path = !isRooted
      ? posix.join(posix.dirname(file.path), name)
      : name.replace(/^~\//, file.shelf.kind === 'user' ? '' : '$&');
    if (known.has(path)) continue;
    known.add(path);
    const target = { ...file, path };
    try {
      const text = await readFrom(file.shelf, path);
      // A package's scope or a person's handle starts with @ too.
      if (text === undefined && !/\.(mdc?|txt)$/i.test(name)) continue;
      if (text === undefined) found.push(failed(target, 'it is imported, and does not exist.'));
      else if (depth > MAX_DEPTH) found.push(failed(target, `imports go ${MAX_DEPTH} files deep.`));
      else {
        const imported = { ...target, text: withoutComments(text) };
        found.push(imported, ...(await importsOf(imported, known, depth + 1)));
      }
    } catch (error) {
      found.push(failed(target, messageOf(error)));
    }
  }
  return found;
}

async function readRule(blank: RuleFile, convention: Convention): Promise<RuleFile[]> {
  try {
    const saved = (await readFrom(blank.shelf, blank.path))?.trim();
    if (!saved) return [];
    const { fields = {}, body = saved } = convention.conditionOf ? parseDocument(saved) : {};
    const text = convention.hasImports ? withoutComments(body) : body;
    const file = { ...blank, text, condition: convention.conditionOf?.(fields) ?? ALWAYS };
    return [file, ...(convention.hasImports ? await importsOf(file, new Set([file.path])) : [])];
  } catch (error) {
    return [failed(blank, messageOf(error))];
  }
}

/**
 * CLAUDE.md most often repeats the AGENTS.md beside it, so it is used only if it imports that file.
 */
function besideAgents(claude: RuleFile[], agents: RuleFile | undefined): RuleFile[] {
  const [own] = claude;
  if (!own || !agents?.text || claude.some(({ path }) => path === agents.path)) return claude;
  const why = 'AGENTS.md beside it is used. To use both, write @AGENTS.md in it.';
  return [{ ...own, condition: { when: 'never', why } }];
}

/** Finds the rule files of one folder, in each tool's convention. */
export async function ruleFilesIn(shelf: Shelf, folder: string): Promise<RuleFile[]> {
  const conventions = shelf.kind === 'user' ? OF_THE_USER : OF_A_PROJECT;
  const found = await Promise.all(
    conventions.map(async (convention) => {
      const paths = await pathsOf(shelf, joinPath(folder, convention.path), convention.ending);
      const blank = { shelf, folder, text: '', condition: ALWAYS };
      return (
        await Promise.all(paths.map((path) => readRule({ ...blank, path }, convention)))
      ).flat();
    }),
  );
  const [agents = [], claude = [], ...others] = found;
  return shelf.kind === 'user'
    ? found.flat()
    : [...agents, ...besideAgents(claude, agents[0]), ...others.flat()];
}
