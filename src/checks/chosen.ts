import * as z from 'zod';
import { readStored, writeWhole } from '../util/stored';
import { Check } from './check';

const StoredChecks = z.object({ version: z.literal(1), checks: z.array(Check) });

/** Returns undefined until the user has chosen. An empty list is a choice. */
export async function readChosen(file: string): Promise<Check[] | undefined> {
  return (await readStored(file, StoredChecks))?.checks;
}

export function storeChosen(file: string, checks: Check[]): Promise<void> {
  return writeWhole(file, JSON.stringify(StoredChecks.parse({ version: 1, checks }), null, 2));
}
