import type { Script as BashScript, SyntaxNode } from 'unbash';
import { Denied } from '../../util/errors';
import { load } from '../../util/lazy/load';

const MAX_COMMAND_CHARS = 100_000;
const MAX_DEPTH = 200;
const MAX_STAGES = 200;
const MAX_BRACE_WORDS = 1_000_000;
const RANGE = /^\{([-+]?\d+|[a-z])\.\.([-+]?\d+|[a-z])(?:\.\.[-+]?(\d+))?\}$/i;

function tooLarge(why: string): Denied {
  return new Denied('too-large', `${why} Write a script to a file, and run that.`);
}

const tooDeep = (): Denied => tooLarge('The command is nested too deeply to be read.');

export function refuseLongCommand({ length }: string): void {
  if (length > MAX_COMMAND_CHARS) throw tooLarge('The command has over 100,000 characters.');
}

/**
 * Returns an upper bound on the words that bash makes of one pair of braces, and of the pairs
 * inside it.
 */
function wordsInBraces(text: string): number {
  const [, from, to = '', step] = RANGE.exec(text) ?? [];
  const value = (end: string): number => (/\d/.test(end) ? Number(end) : end.charCodeAt(0));
  if (from) return Math.abs(value(to) - value(from)) / (Number(step) || 1) + 1;
  const inner = (text.slice(1, -1).match(/\{[^{}]*\}/g) ?? []).map(wordsInBraces);
  return text.replace(/(?<=.)\{[^{}]*\}/g, '').split(',').length * inner.reduce((a, b) => a * b, 1);
}

function refuseTooMuch(node: SyntaxNode, depth: number): void {
  if (depth > MAX_DEPTH) throw tooDeep();
  if (node.type === 'Pipeline' && node.commands.length > MAX_STAGES)
    throw tooLarge('Its pipeline has over 200 stages.');
  let words = 1;
  load('bash').forEachChild(node, (child) => {
    if (child.type === 'BraceExpansion') words *= wordsInBraces(child.text);
    refuseTooMuch(child, depth + 1);
  });
  if (words > MAX_BRACE_WORDS) throw tooLarge('Its braces expand to over a million words.');
}

/** Parses a bash line, unless reading or expanding it would use up the stack or the memory. */
export function syntaxOf(text: string): BashScript {
  try {
    const root = load('bash').parse(text);
    refuseTooMuch(root, 0);
    return root;
  } catch (error) {
    throw error instanceof RangeError ? tooDeep() : error;
  }
}
