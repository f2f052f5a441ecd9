import * as z from 'zod';
import { toLf } from '../text/lines';
import { load } from '../util/lazy/load';

export interface Document {
  fields: Record<string, unknown>;
  body: string;
}

const HEADER = /^\s*---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|$)/;
const Fields = z.record(z.string(), z.unknown());

/** People leave a colon or a star unquoted, which is not YAML, and Cursor itself writes it so. */
function fieldsIn(header: string): Record<string, unknown> {
  const parse = (text: string): Record<string, unknown> | undefined => {
    try {
      return Fields.parse(load('yaml').parse(text, { logLevel: 'error' }));
    } catch {
      return undefined;
    }
  };
  const oneByOne = (): [string, unknown][] =>
    [...header.matchAll(/^([\w-]+):(.*(?:\n[ \t-].*)*)/gm)].map(([text, name = '', value = '']) => [
      name,
      parse(text)?.[name] ?? value.replace(/^[ \t]*- /gm, '').trim(),
    ]);
  return parse(header) ?? Object.fromEntries(oneByOne());
}

export function parseDocument(saved: string): Document {
  const text = toLf(saved);
  const [whole = '', header] = HEADER.exec(text) ?? [];
  const fields = header ? fieldsIn(header) : {};
  // Text between two rules of Markdown is no header.
  const isHeader = !header?.trim() || Object.keys(fields).length > 0;
  return { fields, body: text.slice(isHeader ? whole.length : 0).trim() };
}

/** Reads the globs from a list, or from one text with commas between them. */
export function globsIn(field: unknown): string[] {
  return [field ?? []]
    .flat()
    .flatMap(
      (entry) =>
        String(entry)
          .replace(/ +#.*/g, '')
          .replace(/^\[(.*)\]$/, '$1')
          .match(/(?:\{[^{}]*\}|[^,\n])+/g) ?? [],
    )
    .map((glob) =>
      glob
        .trim()
        .replace(/^["']|["']$/g, '')
        .replace(/^\.\//, '/'),
    )
    .filter(Boolean);
}
