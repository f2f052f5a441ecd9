import { sha256 } from '../util/hash';
import type { Snapshot } from '../workspace/snapshot/snapshot';
import { type DefinitionPart, keyOf } from './check';
import { type Defined, Definition } from './definition';
import type { ReadText } from './runners/runner';

/** One change that the work under judgement made to a file. */
export interface Edit {
  path: string;
  before(): Promise<string | undefined>;
  after(): Promise<string | undefined>;
}

export interface EditsSoFar {
  /** The oldest edit comes first. What the user has changed by hand is not among them. */
  edits: Edit[];
  /** Earlier work was found to have altered these parts, and nobody has confirmed them. */
  unconfirmed: DefinitionPart[];
}

export type EditHistory = (now: Snapshot) => Promise<EditsSoFar>;

/** Names the parts of a check's definition that are no longer what the user confirmed. */
export async function alterationsOf(
  check: Defined,
  read: ReadText,
  { edits, unconfirmed }: EditsSoFar,
): Promise<DefinitionPart[]> {
  const changed = [...new Set([...edits, ...unconfirmed].map(({ path }) => path))];
  if (changed.length === 0) return [];
  const definitionWith = (texts: [string, Edit['before']][]): Promise<Definition> => {
    const others = new Map(texts);
    return Definition.of(check, (path) => others.get(path)?.() ?? read(path), changed);
  };
  const now = await definitionWith([]);
  const first = await definitionWith(edits.toReversed().map(({ path, before }) => [path, before]));
  const partAt = (path: string): DefinitionPart => ({
    path,
    hash: sha256([keyOf(check), path, now.partOf(path)].join('\0')).slice(0, 16),
  });

  // The user may have changed the definition by hand, in a file that the agent edited elsewhere.
  const isAltering = async ({ path, before, after }: Edit): Promise<boolean> =>
    (await definitionWith([[path, before]])).partOf(path) !==
    (await definitionWith([[path, after]])).partOf(path);
  const altered = new Set(
    unconfirmed.filter(({ path, hash }) => partAt(path).hash === hash).map(({ path }) => path),
  );
  for (const edit of edits) {
    const differs = !altered.has(edit.path) && now.partOf(edit.path) !== first.partOf(edit.path);
    if (differs && (await isAltering(edit))) altered.add(edit.path);
  }
  return [...altered].map(partAt);
}
