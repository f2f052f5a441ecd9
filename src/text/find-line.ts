/**
 * Finds where the lines that stood at `was` are now: the nearest place with the same text. Lines
 * count from 1.
 */
export function findLine(lines: string[], quote: string[], was: number): number | undefined {
  const standsAt = (line: number): boolean =>
    line >= 1 && quote.every((text, offset) => lines[line - 1 + offset] === text);
  for (let distance = 0; distance <= Math.max(was, lines.length); distance++) {
    const found = [was + distance, was - distance].find(standsAt);
    if (found) return found;
  }
  return undefined;
}
