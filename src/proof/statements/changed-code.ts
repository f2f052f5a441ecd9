import type { Hunk } from '../../text/hunks';
import { sha256 } from '../../util/hash';
import { clipEnd } from '../../util/text';
import {
  type CodeEdit,
  type Declared,
  LOG,
  type Marker,
  type StatementKind,
} from '../languages/language';
import { compareSources, textsOf } from './compare';
import { type ChosenMutant, chooseMutants, isIdle, spliced } from './mutants';
import { Source, type SourceStatement } from './source';
import { type Waiver, waiversIn } from './waivers';

const MAX_CODE_CHARS = 200;
// Directives look like comments, but tell a compiler or a shell what to do.
const DIRECTIVE = /^(#!|\/\/ ?(go:(?!generate)|\+build|export )|\/\*\*? *@jsx)/;

type LineSpan = [first: number, last: number];

/** What an added and a removed statement have in common. Lines count from 1, in its own text. */
interface Changed {
  kind: StatementKind;
  /** The statement has changed on these lines. */
  lines: number[];
  /** Two statements with the same words do the same, wherever they are. */
  words: string;
  declared: Declared | undefined;
}

/** A statement that the change adds or alters. A compound statement is its header. */
export interface Statement extends Changed {
  path: string;
  line: number;
  endLine: number;
  /** Quotes the start of the statement. */
  code: string;
  /** A marker writes this name when the statement runs. */
  id: string;
  marker: Marker | undefined;
  mutants: ChosenMutant[];
  waiver: Waiver | undefined;
  /** The statement lies in one that is new as a whole, such as a function that was extracted. */
  isInNew: boolean;
}

/** What a change does to the statements of one file. */
export interface ChangedCode {
  /** This is the new text. */
  text: string;
  statements: Statement[];
  /** These statements are gone, and did more than log. Those within them are not listed. */
  removed: (Changed & { isReplaced: boolean })[];
  /** The directives among the comments differ. */
  directives: { old: number[]; now: number[] };
  /** These lines hold tests that lie among the code. */
  tests: { old: LineSpan[]; now: LineSpan[] };
  waivers: Waiver[];
  recorder: CodeEdit[];
}

function testsIn(source: Source): LineSpan[] {
  const spans: LineSpan[] = [];
  for (const { node } of source.statements.filter(({ kind }) => kind === 'tests')) {
    const [[first, last], previous] = [source.linesOf(node), spans.at(-1)];
    if (previous && first <= previous[1] + 1) previous[1] = last;
    else spans.push([first, last]);
  }
  return spans;
}

function directivesOnlyIn(source: Source, other: Source): number[] {
  const known = new Set(other.comments.map(({ text }) => text));
  return source.comments.flatMap(({ text, start }) =>
    DIRECTIVE.test(text) && !known.has(text) ? source.lineAt(start) : [],
  );
}

/** Returns undefined unless both texts can be parsed. `hunks` lead from the one to the other. */
export async function changedCodeOf(
  path: string,
  old: string,
  text: string,
  hunks: Hunk[],
): Promise<ChangedCode | undefined> {
  const [before, after] = [await Source.of(path, old), await Source.of(path, text)];
  if (!before || !after) return undefined;
  const { language } = after;
  const { added, removed } = compareSources(before, after, hunks);
  const [key, waivers] = [sha256(path).slice(0, 8), waiversIn(after)];
  const common = (source: Source, one: SourceStatement, tokens = one.tokens): Changed => ({
    kind: one.kind,
    lines: [...new Set(tokens.flatMap(({ node }) => source.linesOf(node)))],
    words: textsOf(one).join(' '),
    declared: language.declared(one.node),
  });

  const wholly = new Set<SourceStatement | undefined>(
    added.flatMap(({ statement, former }) => (former ? [] : statement)),
  );
  const statements = added.map((altered, index): Statement => {
    const { node, headerEnd } = altered.statement;
    const header = text.slice(node.start, headerEnd).trimEnd();
    const [line, endLine] = after.linesOf({ start: node.start, end: node.start + header.length });
    // A statement that shares its line with the one around it is quoted by itself.
    const lineStart = text.lastIndexOf('\n', node.start) + 1;
    const isInner = /\w/.test(text.slice(lineStart, node.start)) && node.type.endsWith('statement');
    const from = isInner ? node.start : Math.max(lineStart, node.start - 80);
    const [code = ''] = text.slice(from, node.start + MAX_CODE_CHARS).split(/[\r\n]/);
    return {
      ...common(after, altered.statement, altered.changed),
      path,
      line,
      endLine,
      code: clipEnd(code.trim(), MAX_CODE_CHARS),
      id: `${key}.${index}`,
      marker: language.markerOf(node, index, key),
      mutants: chooseMutants(altered, language),
      waiver: waivers.find(({ first, last }) => first <= endLine && line <= last),
      isInNew: wholly.has(altered.statement.parent),
    };
  });
  const tried = new Set(added.filter((_, index) => statements[index]?.mutants.length));
  const lost = [...removed].filter(
    ([{ parent, node }]) => !(parent && removed.has(parent)) && !isIdle(node, language),
  );
  return {
    text,
    statements,
    removed: lost.map(([one, instead]) => ({
      ...common(before, one),
      isReplaced: instead.some((other) => !other.former && tried.has(other)),
    })),
    directives: { old: directivesOnlyIn(before, after), now: directivesOnlyIn(after, before) },
    tests: { old: testsIn(before), now: testsIn(after) },
    waivers,
    recorder: language.recorderOf(after.root, { key, count: statements.length }),
  };
}

/** Returns the text in which each of these statements writes to `log` when it runs. */
export function markedText(
  { text, recorder }: ChangedCode,
  statements: Statement[],
  log: string,
  mutants: CodeEdit[] = [],
): string {
  const markers = statements.flatMap(({ marker }) => marker ?? []);
  const splices = [
    ...markers.toReversed().flatMap(({ after }) => after ?? []),
    ...recorder,
    ...markers.flatMap(({ before }) => before ?? []),
    ...mutants,
  ];
  return spliced(text, splices).replaceAll(LOG, () => JSON.stringify(log));
}
