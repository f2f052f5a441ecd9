import { Problem } from '../util/errors';

type Token = '*' | ((char: string) => boolean);

const MAX_ALTERNATIVES = 256;
// The innermost choice matches first. Parentheses without a bar are part of a name, as in
// `app/(shop)`.
const CHOICE = /\{([^{}]*,[^{}]*)\}|@?\(([^()]*\|[^()]*)\)/;
const PIECE = /\\.|\[[!^]?\]?[^\]]*\]|[\s\S]/gu;

function alternativesOf(glob: string): string[] {
  const [done, open] = [[] as string[], [glob]];
  for (const pattern of open) {
    const found = CHOICE.exec(pattern);
    if (!found) done.push(pattern);
    for (const choice of found?.[1]?.split(',') ?? found?.[2]?.split('|') ?? []) {
      open.push(pattern.replace(CHOICE, () => choice));
    }
    if (open.length > MAX_ALTERNATIVES)
      throw new Problem('The glob has too many alternatives. Use a shorter one.');
  }
  return done;
}

function classOf(piece: string): Token {
  const isNegated = /^\[[!^]/.test(piece);
  const ranges = [...piece.slice(isNegated ? 2 : 1, -1).matchAll(/(.)(?:-(.))?/gu)];
  return (char) =>
    ranges.some(([, from = '', to = from]) => from <= char && char <= to) !== isNegated;
}

function tokensOf(segment: string, hasClasses: boolean): Token[] {
  return (segment.match(PIECE) ?? []).flatMap((piece): Token | Token[] => {
    if (piece === '*') return '*';
    if (piece === '?') return () => true;
    if (piece.length > 2 && piece.startsWith('[') && hasClasses) return classOf(piece);
    return [...piece.replace(/^\\(?=.)/, '')].map((own) => (char: string) => char === own);
  });
}

/** Only the last star is ever tried again, so no pattern takes more than a product of the lengths. */
function matchesAll(tokens: Token[], items: string[]): boolean {
  let [at, item, star, resume] = [0, 0, -1, 0];
  while (item < items.length) {
    const token = tokens[at];
    if (token === '*') [star, resume] = [at++, item];
    else if (token?.(items[item] ?? '')) [at, item] = [at + 1, item + 1];
    else if (star !== -1) [at, item] = [star + 1, ++resume];
    else return false;
  }
  return tokens.slice(at).every((token) => token === '*');
}

/**
 * Makes a matcher for one name. Brackets match as a class, and also as themselves, as in
 * `[id].tsx`.
 */
export function nameMatcher(segment: string): (name: string) => boolean {
  const readings = [true, false].map((hasClasses) => tokensOf(segment.normalize(), hasClasses));
  const used = segment.includes('[') ? readings : readings.slice(0, 1);
  return (name) => used.some((tokens) => matchesAll(tokens, [...name.normalize()]));
}

/**
 * Makes a matcher for paths with `/`. A glob without a slash matches names at any depth, as in
 * .gitignore.
 */
export function globMatcher(glob: string): (path: string) => boolean {
  const all = alternativesOf(glob).map((pattern) => {
    const segments = pattern.includes('/')
      ? pattern.replace(/\/$/, '/**').replace(/^\//, '').split('/')
      : ['**', pattern];
    // `dir/**` is what lies in the folder, and not the folder.
    if (segments.at(-1) === '**') segments.push('*');
    return segments.map((segment): Token => (segment === '**' ? '*' : nameMatcher(segment)));
  });
  return (path) => all.some((tokens) => matchesAll(tokens, path.split('/')));
}
