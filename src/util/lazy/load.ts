import { requireAsset } from '../assets';
import { Bundle } from './bundle';

interface Libraries {
  acp: typeof import('./acp');
  addresses: typeof import('./addresses');
  anthropic: typeof import('./anthropic');
  bash: typeof import('./bash');
  charsets: typeof import('./charsets');
  detector: typeof import('./detector');
  jsonc: typeof import('./jsonc');
  locks: typeof import('./locks');
  mcp: typeof import('./mcp');
  openai: typeof import('./openai');
  prices: typeof import('./prices');
  processes: typeof import('./processes');
  proxy: typeof import('./proxy');
  search: typeof import('./search');
  toml: typeof import('./toml');
  xml: typeof import('./xml');
  yaml: typeof import('./yaml');
}

const loaded: Partial<Libraries> = {};
let cacheHome: string | undefined;

/**
 * Makes libraries start from V8's code cache, as the program does. Call this only in a program that
 * owns its process.
 */
export function cacheLibrariesIn(home: string): void {
  cacheHome = home;
}

function run<Exports>(name: string): Exports {
  if (!cacheHome) return requireAsset(`${name}.cjs`);
  const bundle = new Bundle(name, cacheHome);
  process.on('exit', () => bundle.saveCache());
  return bundle.run();
}

/**
 * Loads a large library that most runs never need. Each is built as a file of its own, to keep
 * start-up quick.
 */
export function load<Name extends keyof Libraries>(name: Name): Libraries[Name] {
  loaded[name] ??= run<Libraries[Name]>(`lazy/${name}`);
  return loaded[name] as Libraries[Name];
}
