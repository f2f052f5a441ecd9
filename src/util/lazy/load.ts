import { requireAsset } from '../assets';

interface Libraries {
  charsets: typeof import('./charsets');
  mcp: typeof import('./mcp');
  yaml: typeof import('./yaml');
}

/** Large libraries that most runs never need. Each is built as a file of its own, to keep start-up quick. */
export function load<Name extends keyof Libraries>(name: Name): Libraries[Name] {
  return requireAsset('lazy', `${name}.cjs`);
}
