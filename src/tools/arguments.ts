import type * as z from 'zod';
import { argumentsIn } from '../model/model';
import { Problem } from '../util/errors';
import { parseJson } from '../util/text';
import type { Tool } from './tool';

/** A call that cannot be run as written. The model is told how to mend it. */
export class InvalidCall extends Problem {}

export const CUT_OFF =
  'The arguments are cut off or are not valid JSON, so nothing was run. Send one complete JSON object; ' +
  'write a long file in several smaller edits.';

/** Strict-mode models send null for an argument they skip, and small ones quote numbers. */
function mended(
  args: Record<string, unknown>,
  issues: z.core.$ZodIssue[],
): Record<string, unknown> {
  const result = { ...args };
  for (const issue of issues) {
    const name = String(issue.path[0]);
    const value = result[name];
    const wantsNoString = issue.code === 'invalid_type' && issue.expected !== 'string';
    if (value === null) delete result[name];
    else if (typeof value === 'string' && wantsNoString) result[name] = parseJson(value) ?? value;
  }
  return result;
}

/**
 * Lists the arguments that a schema has passed over. A null says nothing, so dropping one loses
 * nothing.
 */
function droppedFrom(given: unknown, parsed: unknown): string[] {
  if (!given || !parsed || typeof given !== 'object' || typeof parsed !== 'object') return [];
  return Object.entries(given).flatMap(([name, value]) =>
    name in parsed
      ? droppedFrom(value, (parsed as Record<string, unknown>)[name]).map(
          (inner) => `${name}.${inner}`,
        )
      : value === null
        ? []
        : name,
  );
}

/** Broken JSON is never repaired: half of a file's content would parse too. */
export function parseArguments<Args>(
  { schema, mend }: Pick<Tool<Args>, 'schema' | 'mend'>,
  json: string,
  usage: () => string,
): Args {
  const given = json.trim() === '' ? {} : argumentsIn(json);
  if (!given) throw new InvalidCall(CUT_OFF);
  const args = mend?.(given) ?? given;
  const first = schema.safeParse(args);
  const parsed = first.success ? first : schema.safeParse(mended(args, first.error.issues));
  const unknown = parsed.success ? droppedFrom(args, parsed.data) : [];
  if (parsed.success && unknown.length === 0) return parsed.data;
  const faults = (parsed.error?.issues ?? []).map(({ path, message }) =>
    message.endsWith('received undefined')
      ? `${path.join('.')} is missing`
      : `${path.join('.')}: ${message}`,
  );
  faults.push(...unknown.map((name) => `there is no argument ${name}`));
  throw new InvalidCall(
    `Bad arguments, so nothing was done: ${faults.join('; ')}. Call it again as ${usage()}.`,
  );
}
