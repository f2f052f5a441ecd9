import { hasCode, Problem } from './errors';
import { redact } from './secrets/redact';

let write: (entry: string) => void = () => {};

/** Sets where traces go: an output channel in the editor, and a file in a terminal or a program. */
export function traceTo(sink: (entry: string) => void): void {
  write = sink;
}

/** Leaves something to read about an error that the work goes on without. */
export function trace(doing: string, error: unknown): void {
  // An expected failure explains itself.
  const text = error instanceof Problem ? error.message : (error as Error | undefined)?.stack;
  write(redact(`${doing}: ${text ?? error}`));
}

/**
 * Makes a `.catch` handler that traces the error and yields the fallback. A missing file or a Stop
 * is not traced.
 */
export function traced(doing: string): (error: unknown) => undefined;
export function traced<T>(doing: string, fallback: T): (error: unknown) => T;
export function traced<T>(doing: string, fallback?: T): (error: unknown) => T | undefined {
  return (error) => {
    if (!hasCode(error, 'ENOENT', 'ENOTDIR', 'FileNotFound', 'ABORT_ERR')) trace(doing, error);
    return fallback;
  };
}
