/** An expected failure. Its message names the cause and the next step, for a person or a model. */
export class Problem extends Error {}

/** A refusal by policy. The rule goes into the audit trail. */
export class Denied extends Problem {
  constructor(
    readonly rule: string,
    message: string,
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  // An error from another realm, such as a `vm` context, is no instance of our `Error`.
  return codes.includes(String((error as { code?: unknown } | undefined)?.code));
}

/** In a `.catch`, this turns a missing path into undefined, and rethrows any other failure. */
export function ifMissing(error: unknown): undefined {
  if (hasCode(error, 'ENOENT', 'ENOTDIR', 'FileNotFound', 'FileNotADirectory')) return undefined;
  throw error;
}
