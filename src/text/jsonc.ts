import { existsSync, readFileSync } from 'node:fs';
import type { ParseError } from 'jsonc-parser';
import { Problem } from '../util/errors';
import { load } from '../util/lazy/load';
import { decode } from './encoding';

export const AS_PEOPLE_WRITE = { allowTrailingComma: true, allowEmptyContent: true };

/**
 * Parses JSON as people write it, with comments and trailing commas. Returns undefined if the text
 * holds no value.
 */
export function parseJsonc(text: string, label: string): unknown {
  const errors: ParseError[] = [];
  const json = load('jsonc').parse(text, errors, AS_PEOPLE_WRITE);
  if (!errors[0]) return json;
  const line = text.slice(0, errors[0].offset).split(/\r\n?|\n/).length;
  throw new Problem(`${label} is not valid JSON at line ${line}.`);
}

export function readJsoncFile(file: string): unknown {
  if (!existsSync(file)) throw new Problem(`${file} does not exist.`);
  return parseJsonc(decode(readFileSync(file))?.text ?? '', file);
}
