import type { CodeNode } from '../../code/code-tree';
import { splitLines, withoutEnding } from '../../text/lines';
import { uniqueBy } from '../../util/lists';
import { oneLine } from '../../util/text';
import { isWording, mutantsAmong, otherLiteral } from '../languages/expressions';
import type { CodeEdit, Language, Mutant } from '../languages/language';
import type { Altered } from './compare';
import type { CodeToken, SourceStatement } from './source';

const MAX_MUTANTS = 3;
const MAX_SHOWN_CHARS = 70;

/** A mutant that is to be tried. */
export interface ChosenMutant extends Omit<Mutant, 'focus'> {
  /** Ends the sentence "Tests still pass …". */
  says: string;
}

const isWithin = (inner: Mutant['focus'], outer: Mutant['focus']): boolean =>
  inner.start >= outer.start && inner.end <= outer.end;

/** Whether the statement does nothing but log or the like, itself or in all of its branches. */
export function isIdle(node: CodeNode, language: Language): boolean {
  if (language.isInert(node)) return true;
  const branches =
    /^(if|elif|else)_/.test(node.type) &&
    node.named.filter((part) => !language.isCondition(part) && part.field !== 'initializer');
  const parts = node.is(...language.blocks) ? node.named : branches;
  return parts !== false && parts.length > 0 && parts.every((part) => isIdle(part, language));
}

function wordsFor(
  { start, end, text, kind }: Mutant,
  { node, headerEnd }: SourceStatement,
): string {
  if (kind === 'deletion') return 'without this statement';
  const { source } = node;
  const header = source.slice(node.start, start) + text + source.slice(end, headerEnd);
  const shown = (code: string): string => `\`${oneLine(code, MAX_SHOWN_CHARS)}\``;
  const isShort =
    end <= headerEnd && header.trim().length <= MAX_SHOWN_CHARS && !header.trim().includes('\n');
  if (kind === 'former' && !isShort) return 'with this statement as it was before';
  if (isShort && (kind === 'former' || start > node.start || end < headerEnd))
    return `with ${shown(header.trim().replace(/ *[:;]$/, ''))} here`;
  const old = shown(source.slice(start, end));
  return text ? `with ${shown(text)} in place of ${old}` : `without ${old}`;
}

/** Where there are too many, each decision gets one mutant before any gets a second. */
function spread(mutants: Mutant[]): Mutant[] {
  if (mutants.length <= MAX_MUTANTS) return mutants;
  const decisions = mutants.filter(({ kind }) => kind === 'decision');
  const firsts = uniqueBy(decisions, ({ focus }) => `${focus.start} ${focus.end}`);
  return [...new Set([...firsts, ...decisions, ...mutants])];
}

/**
 * The old text is the mutant where no other lies on what has changed: the change takes something
 * away, alters only literals, or calls something else. Elsewhere it is often just other words for the same.
 */
function formerAsMutant(
  { statement, former, onlyRemoves }: Altered,
  touched: CodeToken[],
  isOnlyOne: boolean,
  language: Language,
): Mutant[] {
  const { node, headerEnd, kind } = statement;
  const isOfLiterals = touched.every(
    ({ node: own }) => otherLiteral(own) ?? (own.parent && otherLiteral(own.parent)),
  );
  // A compiler judges a signature, and an import is not worth a run.
  const isExempt =
    kind === 'declaration' &&
    (!language.nothing || /import|require\(/.test(node.source.slice(node.start, headerEnd)));
  const liesInHeader = (one: SourceStatement): boolean =>
    one.tokens.every((token) => token.node.end <= one.headerEnd || /^[)\]}]$/.test(token.text));
  if (!former || touched.length === 0 || isExempt || !(isOnlyOne || onlyRemoves || isOfLiterals))
    return [];
  // A function's bare value is an expression, which cannot change places with a statement.
  const isBareValue = (one: SourceStatement): boolean =>
    Boolean(one.node.parent?.is(...language.functions));
  if (
    isBareValue(former) !== isBareValue(statement) ||
    !liesInHeader(former) ||
    !liesInHeader(statement) ||
    (former.headerEnd === former.node.end) !== (headerEnd === node.end)
  )
    return [];
  const text = former.node.source.slice(former.node.start, former.headerEnd);
  return [{ start: node.start, end: headerEnd, text, kind: 'former', focus: node }];
}

/** Chooses the few mutants that lie closest on what has changed, the crudest first. */
export function chooseMutants(altered: Altered, language: Language): ChosenMutant[] {
  const { statement, former, changed } = altered;
  const { node, kind, nodes } = statement;
  if (kind === 'opaque' || isIdle(node, language) || node.above((outer) => language.isInert(outer)))
    return [];
  let inertUntil = 0;
  const active = nodes.filter((own) => {
    if (own.start >= inertUntil && language.isInert(own)) inertUntil = own.end;
    return own.start >= inertUntil;
  });
  const isActive = new Set(active);
  const touched = changed.filter(
    ({ node: own }) =>
      (isActive.has(own) || /^\d+$/.test(own.text)) && !(own.parent && isWording(own.parent)),
  );
  const all = [
    ...(kind === 'code' ? language.mutantsOf(node) : []),
    ...mutantsAmong(active, language),
  ];
  const share = ({ focus }: Mutant): number => {
    const inside = touched.filter((token) => isWithin(token.node, focus));
    const length = inside.reduce((total, token) => total + token.node.end - token.node.start, 0);
    return length / (focus.end - focus.start);
  };
  // Each comparison is with every token, so a huge literal is cut short.
  const closest = (): Mutant[] =>
    all
      .filter(({ focus }) => focus.end > (touched[0]?.node.start ?? 0))
      .slice(0, 200)
      .map((mutant) => ({ mutant, share: share(mutant) }))
      .filter((one) => one.share > 0)
      .sort(
        (a, b) =>
          Number(a.mutant.kind === 'edit') - Number(b.mutant.kind === 'edit') || b.share - a.share,
      )
      .map(({ mutant }) => mutant);
  const fitting = former ? closest() : spread(all.filter((mutant) => mutant.kind !== 'edit'));
  const ranked = [...formerAsMutant(altered, touched, fitting.length === 0, language), ...fitting];

  const chosen: Mutant[] = [];
  for (const mutant of ranked) {
    const isRepeat = chosen.some(
      (other) =>
        (isWithin(mutant, other) && isWithin(other, mutant) && other.text === mutant.text) ||
        (mutant.kind === 'edit' &&
          (isWithin(other, mutant) ||
            other.kind === 'former' ||
            (other.kind === 'edit' && isWithin(mutant, other)))),
    );
    const changes = node.source.slice(mutant.start, mutant.end) !== mutant.text;
    if (changes && !isRepeat && chosen.push(mutant) === MAX_MUTANTS) break;
  }
  return chosen.map(({ focus, ...mutant }) => ({
    ...mutant,
    says: wordsFor({ ...mutant, focus }, statement),
  }));
}

/** Splices that start at the same place are put in in the order given. */
export function spliced(text: string, splices: CodeEdit[]): string {
  let [result, offset] = ['', 0];
  for (const { start, end, text: added } of splices.toSorted((a, b) => a.start - b.start)) {
    if (start < offset) continue;
    result += text.slice(offset, start) + added;
    offset = end;
  }
  return result + text.slice(offset);
}

/** Gives a splice as whole lines, which count from 1. */
export function asLines(
  text: string,
  splice: CodeEdit,
): { line: number; endLine: number; text: string } {
  const lineAt = (offset: number): number => splitLines(`${text.slice(0, offset)}.`).length;
  const [line, endLine] = [lineAt(splice.start), lineAt(splice.end)];
  const lines = splitLines(spliced(text, [splice]));
  const own = lines.slice(line - 1, line - 1 + splitLines(`${splice.text}.`).length);
  return { line, endLine, text: own.map(withoutEnding).join('\n') };
}
