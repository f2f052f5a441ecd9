import type { Chat } from '../chat/chat';
import type { BodyOf, UserMessage } from '../chat/events';
import type { Model } from '../model/model';
import type { Gate } from '../policy/gate';
import type { Handbook } from '../project/handbook';
import type { ToolOutput } from '../tools/output';
import type { Tool, ToolContext } from '../tools/tool';
import type { Change } from '../workspace/workspace';
import type { Budget } from './budget';
import type { ContextWindow } from './context-window';
import type { ProjectFacts } from './prompt';
import type { Toolset } from './toolset';

export type CallResult = Omit<BodyOf<'result'>, 'type' | 'id'>;

/** Special work for a turn, such as a code review. */
export interface Assignment {
  name: NonNullable<UserMessage['assignment']>;
  readOnly: boolean;
  tools: Tool[];
  /** Material that follows the request, cut to fit the model's window. */
  brief?(window: number): string;
  /** Whether these results end the work, with no answer from the model. */
  isDone?(results: CallResult[], chat: Chat): boolean;
}

/** What became of a tool's changes. */
export interface Settlement {
  outcome: BodyOf<'settled'>['outcome'] | 'drafted';
  /** The model gets this report. */
  report: string;
  written?: Change[];
  /** Tells the user why nothing was written. */
  fault?: string;
}

/** Everything that is needed to ask the model. */
export interface ModelContext {
  chat: Chat;
  signal: AbortSignal;
  model: Model;
  window: ContextWindow;
  cacheKey: string;
  budget: Budget;
  toolset: Toolset;
  project: ProjectFacts;
}

/** Everything that is needed to run the model's calls. */
export interface CallContext
  extends Pick<
    ToolContext,
    'chat' | 'signal' | 'files' | 'scratchpad' | 'commands' | 'language' | 'ask'
  > {
  toolset: Toolset;
  gate: Gate;
  handbook: Handbook;
  /** Call it before a tool that may change the real files unreviewed. */
  beforeActing(): Promise<void>;
  /** Gives the real path of a file outside the workspace, or throws if the call may not read it. */
  admitFile(callId: string, path: string): Promise<string>;
  /** Shapes a tool's changes with the project's formatter. */
  format(output: ToolOutput): Promise<ToolOutput>;
  delegate(callId: string, question: string): Promise<ToolOutput>;
  /** Returns undefined if the changes are held, to be reviewed with the rest of the reply's. */
  propose(
    callId: string,
    changes: Change[],
    seen: ToolOutput['seen'],
  ): Promise<Settlement | undefined>;
  /** Gives what a call proposed before a restart, if that still waits for the user. */
  proposedEarlier?(callId: string): Promise<Omit<ToolOutput, 'text'> | undefined>;
  /** Returns what became of each call's changes, by the call's id. */
  reviewHeld(): Promise<Map<string, Settlement>>;
}

/** The loop's work from one request to its answer. The loop hands each step only its part. */
export interface Turn {
  chat: Chat;
  signal: AbortSignal;

  toolset: Toolset;
  model: ModelContext;
  calls: CallContext;
  isDone(results: CallResult[]): boolean;
  /** Checks the work. Returns true if the model has been given a reason to go on. */
  sendsWorkBack(): Promise<boolean>;
}
