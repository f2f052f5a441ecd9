import * as z from 'zod';
import { uniqueBy } from '../util/lists';
import { readStored, writeWhole } from '../util/stored';
import { DefinitionPart } from './check';

const MAX_PARTS = 200;
const Stored = z.lazy(() => z.object({ version: z.literal(1), parts: z.array(DefinitionPart) }));

/** Reads the parts of checks that an agent has altered, and that nobody has confirmed. */
export async function readUnconfirmed(file: string): Promise<DefinitionPart[]> {
  return (await readStored(file, Stored))?.parts ?? [];
}

export function storeUnconfirmed(file: string, all: DefinitionPart[]): Promise<void> {
  const parts = uniqueBy(all, ({ hash }) => hash).slice(-MAX_PARTS);
  return writeWhole(file, JSON.stringify({ version: 1, parts }));
}
