import { posix } from 'node:path';
import { parseToml, valueAt } from '../text/toml';
import { parseJson } from '../util/text';
import { below } from '../workspace/paths';

type PartOf = (text: string, path: string) => string;

/**
 * A file that configures a program, and the part of it that does so. By default the whole file
 * counts.
 */
export type Setting = [name: RegExp, part?: PartOf];

export function inPackage(...keys: string[]): Setting {
  const part = (text: string): string => {
    const json = (parseJson(text) ?? {}) as Record<string, unknown>;
    return keys.map((key) => JSON.stringify(json[key]) ?? '').join('');
  };
  return [/^package\.json$/, part];
}

/** Keeps the blocks that begin with a wanted line, without their blank lines and comments. */
export function blocks(start: RegExp, wanted: RegExp): PartOf {
  return (text) =>
    text
      .split(start)
      .filter((block) => wanted.test(block))
      .flatMap((block) => block.split('\n').filter((line) => !/^\s*(#|$)/.test(line)))
      .join('\n');
}

export function without(unwanted: RegExp): PartOf {
  return (text) => text.replace(unwanted, '').replace(/\s+/g, ' ');
}

function withoutBigInts(_: string, value: unknown): unknown {
  return typeof value === 'bigint' ? String(value) : value;
}

/** Gives the values at these keys. A file that is no TOML counts whole, since any change may matter. */
export function inToml(...keys: string[]): PartOf {
  return (text) => {
    const table = parseToml(text);
    return table
      ? keys.map((key) => JSON.stringify(valueAt(table, key), withoutBigInts) ?? '').join('')
      : text;
  };
}

export function inPython(tool: string): Setting {
  const inIni = blocks(/^(?=\[)/m, new RegExp(`^\\[(tool:)?${tool}\\b`));
  return [
    /^(pyproject\.toml|setup\.cfg|tox\.ini)$/,
    (text, path) => (path.endsWith('.toml') ? inToml(`tool.${tool}`) : inIni)(text, path),
  ];
}

/** Whether a file of settings lies in one of these folders, or above or below one. */
export function bearsOn(path: string, folders: Set<string>): boolean {
  const dir = posix.dirname(path).replace(/^\.$|(^|\/)\.(cargo|config|mvn)$/, '');
  return [...folders].some(
    (folder) => folder === dir || below(folder, dir) !== undefined || below(dir, folder),
  );
}

/** Returns the parts of a file that these settings name. */
export async function partsOf(
  path: string,
  settings: Set<Setting>,
  read: (path: string) => Promise<string | undefined>,
): Promise<string[]> {
  const own = [...settings].filter(([name]) => name.test(posix.basename(path)));
  const text = own.length > 0 ? await read(path) : undefined;
  return text === undefined ? [] : own.map(([, part]) => (part ? part(text, path) : `=${text}`));
}

const IMPORT = /\b(?:from|import|require|extends|preset)\b["']?[\s(:[]*["'](\.{1,2}\/[^"']+)["']/g;
const ENDINGS = ['', '.js', '.ts', '.mjs', '.cjs', '.mts', '.json', '/index.js', '/index.ts'];
const MAX_IMPORTED = 50;

/** Returns the files that these settings import or extend, with their texts. */
export async function importedBy(
  files: string[],
  read: (path: string) => Promise<string | undefined>,
): Promise<Map<string, string>> {
  const imported = new Map<string, string>();
  const queue = files.filter((path) => /\.([cm]?[jt]s|jsonc?)$/.test(path));
  for (const from of queue) {
    for (const [, name = ''] of (await read(from))?.matchAll(IMPORT) ?? []) {
      const stem = posix.join(posix.dirname(from), name);
      // TypeScript names a source by the ending of its output.
      for (const path of [...ENDINGS.map((ending) => stem + ending), stem.replace(/js$/, 'ts')]) {
        const isNew = !imported.has(path) && imported.size < MAX_IMPORTED;
        const text = isNew && !path.endsWith('package.json') ? await read(path) : undefined;
        if (text === undefined) continue;
        imported.set(path, text);
        queue.push(path);
      }
    }
  }
  return imported;
}
