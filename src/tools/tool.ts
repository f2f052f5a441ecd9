import type * as z from 'zod';
import type { Chat } from '../chat/chat';
import type { Affects } from '../chat/events';
import type { AgentCheck } from '../checks/check';
import type { LanguageService } from '../code/language';
import type { Job } from '../exec/process/job';
import type { Jobs } from '../exec/process/jobs';
import type { Finished, RunRequest } from '../exec/run';
import type { Shell } from '../exec/shell/shell';
import type { Question } from '../policy/approver';
import type { CommandAction, Permit } from '../policy/gate';
import type { Site } from '../web/site';
import type { Files } from './files';
import type { ToolOutput } from './output';
import type { Scratchpad } from './scratchpad';

/** The agent's commands, in whichever place the turn uses. */
export interface Commands {
  shell: Shell;
  jobs: Jobs;
  run(
    request: Omit<RunRequest, 'isCheck'> & { callId: string; onlyLooks: boolean; shared: boolean },
  ): Promise<Finished & { checks: AgentCheck[] }>;
  /** Resolves once the job has had a moment to start, or to fail. */
  start(
    request: Pick<RunRequest, 'text' | 'folder' | 'network' | 'signal' | 'onProgress'> & {
      callId: string;
      shared: boolean;
    },
  ): Promise<{ job: Job; reach?: string }>;
  /**
   * Returns a note for the model if commands on the draft have left other files at the path than
   * the real ones.
   */
  noteOn(path: string): Promise<string | undefined>;
  /** Gives the path on disk of an ignored file that commands on the draft have left, such as a dependency's. */
  leftoverAt(path: string): Promise<string | undefined>;
}

export interface ToolContext {
  callId: string;
  signal: AbortSignal;
  permit: Permit;
  /** Throws unless the gate lets this call reach the site. */
  admitSite(site: Site): Promise<void>;
  /** Gives the real path of a file outside the workspace, or throws if this call may not read it. */
  admitFile(path: string): Promise<string>;
  chat: Chat;
  files: Files;
  scratchpad: Scratchpad;
  commands: Commands;
  language: LanguageService | undefined;
  /** Hands a question to a read-only sub-agent. */
  delegate(question: string): Promise<ToolOutput>;
  /** This is undefined where nobody can answer. */
  ask: ((question: Question) => Promise<string | undefined>) | undefined;
  situation: Situation;
}

/** What decides which tools a model is offered. */
export interface Situation {
  /** This is the size of the context window, in tokens. */
  window: number;
  /** The window is so small that only the core tools are offered. */
  compact: boolean;
  hasShell: boolean;
  hasLanguageService: boolean;
  /** The model was trained to edit with patches. */
  patches: boolean;
  readOnly: boolean;
  drafting: boolean;
  /** The chat runs out of sight, and a person can be asked. */
  inBackground?: boolean;
  /** Some hidden file is shared with checks. */
  hasShared?: boolean;
}

export interface Tool<Args = unknown> {
  name: string;
  description: string;
  schema: z.ZodType<Args>;
  /** A tool may give its JSON Schema here, instead of having it derived from `schema`. */
  parameters?: Record<string, unknown>;
  /** Puts right what models often send in another form. */
  mend?(args: Record<string, unknown>): Record<string, unknown>;
  affects: Affects;
  /** Nothing else runs beside a tool that waits for the user. */
  waitsForUser?: boolean;
  /** The tool's card shows this codicon. */
  icon: string;
  title(args: Args): string;
  /** Returns the shell command that the gate must judge. */
  command?(args: Args, context: Pick<ToolContext, 'files' | 'scratchpad'>): Promise<CommandAction>;
  /** Returns the arguments with paths relative to the scratchpad, if that is where they point. */
  inScratchpad?(args: Args, scratchpad: Scratchpad): Args | undefined;
  /** By default a tool is always offered, with all of its arguments. */
  isOffered?(situation: Situation): boolean;
  omits?(situation: Situation): string[];
  run(args: Args, context: ToolContext): Promise<ToolOutput>;
}

/** Infers the type of the arguments from the schema. */
export function defineTool<Args>(tool: Tool<Args>): Tool<Args> {
  return tool;
}

/** Implements `inScratchpad` for a tool with one `path`. */
export function byPath<Args extends { path: string }>(
  args: Args,
  scratchpad: Scratchpad,
): Args | undefined {
  const path = scratchpad.pathOf(args.path);
  return path === undefined ? undefined : { ...args, path };
}

/** One result may take about a quarter of the window. */
export function maxResultChars({ window }: Situation): number {
  return Math.min(100_000, Math.floor(window * 0.9));
}
