import { findHunks, type Hunk } from '../../text/hunks';
import { undoRenames } from './renames';
import type { CodeToken, Source, SourceStatement } from './source';

// Beyond this many pairs in one place, each statement there counts as new.
const MAX_PAIRS = 2500;
const MIN_LIKENESS = 0.5;

/** A statement that the change adds or alters. */
export interface Altered {
  statement: SourceStatement;
  /** The statement took the place of this one, which was much like it. */
  former?: SourceStatement;
  /** These tokens are new, or lie where others were removed. */
  changed: CodeToken[];
  /** The change only takes tokens away. */
  onlyRemoves: boolean;
}

export const textsOf = ({ tokens }: SourceStatement): string[] => tokens.map(({ text }) => text);

/** A decorator is a statement of its own, so what it decorates starts after it. */
const startOf = ({ tokens, node }: SourceStatement): number => (tokens[0]?.node ?? node).start;

/** Maps each line that no hunk touches to its line in the old text. Lines count from 1. */
function keptLines(hunks: Hunk[], count: number): Map<number, number> {
  const kept = new Map<number, number>();
  let [oldLine, newLine] = [0, 0];
  for (const { newStart, newEnd, oldEnd } of [
    ...hunks,
    { newStart: count, newEnd: 0, oldEnd: 0 },
  ]) {
    while (newLine < newStart) kept.set(++newLine, ++oldLine);
    [oldLine, newLine] = [oldEnd, newEnd];
  }
  return kept;
}

function likeness(a: SourceStatement, b: SourceStatement): number {
  const words = new Set(textsOf(a));
  const shared = [...new Set(textsOf(b))].filter((word) => words.has(word)).length;
  return a.kind === b.kind ? shared / Math.max(words.size, new Set(textsOf(b)).size) : 0;
}

function changedTokens(former: SourceStatement, statement: SourceStatement): CodeToken[] {
  const { tokens } = statement;
  const changed = findHunks(textsOf(former), textsOf(statement)).flatMap(({ newStart, newEnd }) =>
    newEnd > newStart
      ? tokens.slice(newStart, newEnd)
      : tokens.slice(Math.max(0, newStart - 1), newStart + 1),
  );
  // A statement that has only moved to another branch is new there as a whole.
  return changed.length > 0 ? changed : tokens;
}

/** Pairs the statements of one place, and leaves in `removed` those that nothing has replaced. */
function paired(removed: Set<SourceStatement>, added: SourceStatement[]): Altered[] {
  const pairs =
    removed.size * added.length > MAX_PAIRS
      ? []
      : [...removed].flatMap((former) =>
          added.map((statement) => ({ former, statement, score: likeness(former, statement) })),
        );
  const formers = new Map<SourceStatement, SourceStatement>();
  for (const { former, statement, score } of pairs.sort((a, b) => b.score - a.score)) {
    if (score >= MIN_LIKENESS && !formers.has(statement) && removed.delete(former))
      formers.set(statement, former);
  }
  return added.map((statement) => {
    const former = formers.get(statement);
    const changed = former ? changedTokens(former, statement) : statement.tokens;
    const isEdit = former && changed !== statement.tokens;
    const onlyRemoves =
      Boolean(isEdit) &&
      findHunks(textsOf(former ?? statement), textsOf(statement)).every(
        ({ newStart, newEnd }) => newStart === newEnd,
      );
    return { statement, former: isEdit ? former : undefined, changed, onlyRemoves };
  });
}

/**
 * Finds the statements that differ, and for each removed one those that now stand in its place.
 * Comments, layout, types and a local rename make no difference.
 */
export function compareSources(
  before: Source,
  after: Source,
  hunks: Hunk[],
): { added: Altered[]; removed: Map<SourceStatement, Altered[]> } {
  undoRenames(before, after);
  const oldLineOf = keptLines(hunks, after.lineAt(after.root.end));
  const keptOld = new Set(oldLineOf.values());
  const [old, now] = [before, after].map(({ statements }) =>
    statements.filter(({ kind }) => kind !== 'tests'),
  ) as [SourceStatement[], SourceStatement[]];
  // A statement on a kept line is tied to that line, so that the same text elsewhere is not taken for it.
  const keyOf = (one: SourceStatement, line: number | undefined): string =>
    [line, one.context, ...textsOf(one)].join('\0');
  const oldKeys = old.map((one) => {
    const line = before.lineAt(startOf(one));
    return keyOf(one, keptOld.has(line) ? line : undefined);
  });
  const newKeys = now.map((one) => keyOf(one, oldLineOf.get(after.lineAt(startOf(one)))));

  const added: Altered[] = [];
  const removed = new Map<SourceStatement, Altered[]>();
  for (const { oldStart, oldEnd, newStart, newEnd } of findHunks(oldKeys, newKeys)) {
    const gone = new Set(old.slice(oldStart, oldEnd));
    const instead = paired(gone, now.slice(newStart, newEnd));
    for (const one of instead) added.push(one);
    for (const one of gone) removed.set(one, instead);
  }
  return { added, removed };
}
