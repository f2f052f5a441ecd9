import { escapeRegExp } from '../../util/text';

const DRIVE = /^[a-z]:/i;

/**
 * Returns a pattern for the ways that text can name a folder. Windows allows either slash, doubled
 * or not, and any case.
 */
export function patternOf(dir: string): string {
  if (!DRIVE.test(dir) && !dir.startsWith('\\\\')) return escapeRegExp(dir);
  const [drive = '', ...rest] = dir.split(/[\\/]+/);
  const start = drive && `(?:${drive}|/${drive[0]})`;
  return [start, ...rest.map(escapeRegExp)].join('[\\\\/]+');
}

/** Replaces the paths of some folders by those of others, each in the spelling that it had. */
export class Respelling {
  private readonly pairs: [pattern: RegExp, to: string][];

  constructor(pairs: [from: string, to: string][]) {
    this.pairs = pairs.map(([from, to]) => {
      const flags = from.startsWith('/') ? 'g' : 'gi';
      // A compiler's flag, such as -I, may run into the path.
      return [
        new RegExp(`(?<=^|[^\\w.-]|(?:^|\\W)-[A-Za-z])${patternOf(from)}(?![\\w.-])`, flags),
        to,
      ];
    });
  }

  finds(text: string): boolean {
    return this.pairs.some(([pattern]) => text.search(pattern) !== -1);
  }

  apply(text: string): string {
    return this.pairs.reduce(
      (result, [pattern, to]) => result.replace(pattern, (found) => speltLike(found, to)),
      text,
    );
  }
}

function speltLike(found: string, dir: string): string {
  if (!DRIVE.test(dir)) return dir;
  const path = dir.split(/[\\/]+/).join(/(?<=.)[\\/]+/.exec(found)?.[0] ?? '\\');
  return found.startsWith('/') ? `/${path[0]?.toLowerCase()}${path.slice(2)}` : path;
}
