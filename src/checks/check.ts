import * as z from 'zod';
import { redact } from '../util/secrets/redact';

export const DEFAULT_CHECK_SECONDS = 600;

/** A command whose success says that the project works. */
export const Check = z.lazy(() =>
  z.object({
    command: z.string().trim().min(1),
    /** The folder is relative to the first root, uses `/`, and is empty for the root itself. */
    folder: z.string().default(''),
    seconds: z.number().positive().max(86_400).default(DEFAULT_CHECK_SECONDS),
  }),
);
export type Check = z.infer<typeof Check>;

/** A check that Redline is to run. */
export interface NamedCheck extends Check {
  /**
   * Whether the person who named the check may approve commands here. A Redis worker's submitter
   * may not.
   */
  approved: boolean;
}

export const CheckKind = z.enum(['tests', 'types', 'lint']);
export type CheckKind = z.infer<typeof CheckKind>;

export const Counts = z.lazy(() =>
  z.object({
    passed: z.number(),
    failed: z.number(),
    skipped: z.number(),
    /** The unit is set where the runner counts something other than tests. */
    unit: z.literal('package').optional(),
  }),
);
export type Counts = z.infer<typeof Counts>;

export const FailingTest = z.lazy(() =>
  z.object({
    name: z.string(),
    message: z.string(),
    path: z.string().optional(),
    line: z.number().optional(),
    /** This stands for a file or a package whose tests could not begin. */
    isUnloaded: z.boolean().optional(),
  }),
);
export type FailingTest = z.infer<typeof FailingTest>;

/** One version of the part of a file that defines a check. */
export const DefinitionPart = z.lazy(() => z.object({ path: z.string(), hash: z.string() }));
export type DefinitionPart = z.infer<typeof DefinitionPart>;

/** A test command that the agent ran, in the form in which Redline runs it again. */
export const AgentCheck = z.lazy(() =>
  z.object({
    command: z.string(),
    folder: z.string(),
    key: z.string(),
    /** A command that ran out of time may be a watcher, and gets no longer the second time. */
    seconds: z.number().optional(),
  }),
);
export type AgentCheck = z.infer<typeof AgentCheck>;

/** What one run of a check showed about one content. */
export const CheckResult = z.lazy(() =>
  z.object({
    command: z.string(),
    folder: z.string(),
    /** Two runs of the same check have the same key. */
    key: z.string(),
    kind: CheckKind.optional(),
    /** The `model` chose the check, or it was named for `redline`. The `base` is run only to compare. */
    source: z.enum(['redline', 'model', 'base']),
    /** This hash covers every source file, as the check saw them. */
    content: z.string(),
    drafted: z.boolean(),
    /**
     * The outcome is what the run itself says. `unfinished` says nothing, so the content is still
     * unchecked.
     */
    outcome: z.enum(['passed', 'failed', 'empty', 'unfinished']),
    doubts: z.array(z.string()),
    /** Says why the place where the check ran may have caused its failure. */
    obstacle: z.string().optional(),
    /** The agent has altered these parts of the check's definition, and nobody has confirmed that. */
    altered: z.array(DefinitionPart).optional(),
    exitCode: z.number().nullable(),
    ms: z.number(),
    counts: Counts.optional(),
    failures: z.array(FailingTest),
    /** The output file is in the chat's folder. A check that never started has none. */
    outputFile: z.string().optional(),
    /** Holds the end of a failure's output, where no failing test explains the failure. */
    tail: z.string().optional(),
    /** This is the hash of the content without the draft. */
    base: z.string().optional(),
  }),
);
export type CheckResult = z.infer<typeof CheckResult>;

export interface KnownResult extends CheckResult {
  /** A command may have changed the dependencies since. */
  isOutdated?: boolean;
}

export function checkOf(command: string, folder = ''): Check {
  return { command: command.trim(), folder, seconds: DEFAULT_CHECK_SECONDS };
}

export function keyOf({ folder, command }: Pick<Check, 'folder' | 'command'>): string {
  // The key is redacted because it is compared with keys from the log.
  return redact(`${folder}\n${command}`);
}

export function titleOf({ folder, command }: Pick<Check, 'folder' | 'command'>): string {
  return folder ? `${command} (in ${folder})` : command;
}
