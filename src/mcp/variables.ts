import { homedir } from 'node:os';
import { basename, sep } from 'node:path';
import { childEnvironment } from '../util/environment';
import { Problem } from '../util/errors';
import { registerSettings } from '../util/secrets/environment';
import type { ServerConfig } from './config';

const VARIABLE = /\$\{(?:(env|input|command|config):([\w.-]+)|(\w+|\/))(?::-([^}]*))?\}/g;

export interface Values {
  folder: string;
  input(id: string): Promise<string>;
  warn(text: string): void;
}

function predefined(folder: string): Map<string, string> {
  return new Map([
    ['workspaceFolder', folder],
    ['workspaceRoot', folder],
    ['CLAUDE_PROJECT_DIR', folder],
    ['workspaceFolderBasename', basename(folder)],
    ['userHome', homedir()],
    ['pathSeparator', sep],
    ['/', sep],
  ]);
}

/** Resolves one variable. The model's key is not among the variables that an entry can name. */
async function lookUp(match: RegExpMatchArray, values: Values): Promise<string> {
  const [whole, kind, named = '', plain = '', fallback] = match;
  if (kind === 'input') return values.input(named);
  if (kind && kind !== 'env') {
    throw new Problem(`Only VS Code itself knows ${whole}. Write its value in the entry.`);
  }
  const env = new Map(Object.entries(childEnvironment()));
  const value = predefined(values.folder).get(plain) ?? env.get(named || plain) ?? fallback;
  registerSettings({ [named || plain]: value });
  if (value !== undefined) return value;
  // Claude, which uses the bare form, leaves it as it is. VS Code and Cursor make it empty.
  values.warn(
    `The variable ${named || plain} is not set, so it ${kind ? 'counts as empty' : 'stays as it is written'}.`,
  );
  return kind ? '' : whole;
}

async function fill(value: unknown, values: Values): Promise<unknown> {
  if (typeof value === 'string') {
    const found: string[] = [];
    for (const match of value.matchAll(VARIABLE)) found.push(await lookUp(match, values));
    return value.replace(VARIABLE, () => found.shift() ?? '');
  }
  if (typeof value !== 'object' || value === null) return value;
  const entries: [string, unknown][] = [];
  // Values are filled in one at a time, since the user may be asked.
  for (const [key, inner] of Object.entries(value)) entries.push([key, await fill(inner, values)]);
  return Array.isArray(value) ? entries.map(([, inner]) => inner) : Object.fromEntries(entries);
}

/** Fills in the variables of VS Code, Cursor and Claude, wherever they stand in an entry. */
export function withValues(config: ServerConfig, values: Values): Promise<ServerConfig> {
  return fill(config, values) as Promise<ServerConfig>;
}
