import type { Chat } from '../chat/chat';
import type { BodyOf } from '../chat/events';
import type { LanguageService } from '../code/language';
import type { Model } from '../model/model';
import type { Gate } from '../policy/gate';
import type { Policy } from '../policy/policy';
import type { Handbook } from '../project/handbook';
import type { Files } from '../tools/files';
import type { Scratchpad } from '../tools/scratchpad';
import type { Commands, Situation, Tool, ToolContext, ToolOutput } from '../tools/tool';
import { uniqueBy } from '../util/lists';
import type { Change, Workspace } from '../workspace/workspace';
import type { Budget } from './budget';
import type { ContextWindow } from './context-window';
import type { Toolbox } from './toolbox';

export type UserMessage = Omit<BodyOf<'user'>, 'type'>;

export type CallResult = Omit<BodyOf<'result'>, 'type' | 'id'>;

/** Special work for a turn, such as a code review. */
export interface Assignment {
  name: NonNullable<UserMessage['assignment']>;
  readOnly: boolean;
  tools: Tool[];
  /** Material that follows the request, cut to fit the model's window. */
  brief?(turn: Turn): string;
  /** Whether these results end the work, with no answer from the model. */
  isDone?(results: CallResult[], chat: Chat): boolean;
}

/** What became of a tool's changes. */
export interface Settlement {
  outcome: BodyOf<'settled'>['outcome'] | 'drafted';
  /** For the model. */
  report: string;
  written?: Change[];
}

/** Everything that the loop works with, from one request to its answer. */
export interface Turn {
  workspace: Workspace;
  language: LanguageService | undefined;
  chat: Chat;
  signal: AbortSignal;
  model: Model;
  window: ContextWindow;
  cacheKey: string;
  budget: Budget;
  gate: Gate;
  files: Files;
  scratchpad: Scratchpad;
  commands: Commands;
  tools: Tool[];
  /** A server's tools join as soon as it is up. */
  toolbox: Toolbox;
  entries: string[];
  handbook: Handbook;
  checks: string[];
  drafting: boolean;
  /** The model is offered `apply_patch` in place of `edit_file`. */
  patches: boolean;
  /** Messages that the user typed while the turn ran. */
  inbox: UserMessage[];
  policy(): Policy;
  /** Call it before a tool that may change the real files unreviewed. */
  beforeActing(): Promise<void>;
  /** Checks the work. True if the model has been given a reason to go on. */
  sendsWorkBack(): Promise<boolean>;
  delegate(callId: string, question: string): Promise<ToolOutput>;
  ask: ToolContext['ask'];
  isDone(results: CallResult[]): boolean;
  /** Undefined if the changes are held, to be reviewed with the rest of the reply's. */
  propose(callId: string, changes: Change[]): Promise<Settlement | undefined>;
  /** Returns what became of each call's changes, by its id. */
  reviewHeld(): Promise<Map<string, Settlement>>;
}

const MAX_COMPACT_WINDOW = 16_384;

export function situationOf(turn: Turn): Situation {
  const window = turn.window.size;
  const hasShell = turn.workspace.roots[0]?.dir !== undefined;
  const readOnly = turn.policy().mode === 'read-only';
  return {
    window,
    compact: window <= MAX_COMPACT_WINDOW,
    hasShell,
    patches: turn.patches,
    hasLanguageService: turn.language !== undefined,
    readOnly,
    drafting: turn.drafting,
  };
}

function allTools({ tools, toolbox, window }: Turn): Tool[] {
  return uniqueBy([...tools, ...toolbox.tools(window.size)], ({ name }) => name);
}

export function toolNamed({ tools, toolbox, window }: Turn, name: string): Tool | undefined {
  const isNamed = (tool: Tool): boolean => tool.name === name;
  return tools.find(isNamed) ?? toolbox.tools(window.size).find(isNamed);
}

export function offeredTools(turn: Turn): Tool[] {
  const situation = situationOf(turn);
  const allowed = allTools(turn).filter(({ affects }) => !situation.readOnly || affects === 'read');
  return allowed.filter((tool) => tool.isOffered?.(situation) ?? true);
}
