import * as z from 'zod';
import type { Allowance } from '../agent/budget';
import type { Chat } from '../chat/chat';
import type { Check, DefinitionPart, NamedCheck } from '../checks/check';
import type { LanguageService } from '../code/language';
import type { Grants } from '../exec/grants';
import type { Probe } from '../exec/sandbox/probe';
import type { McpServers } from '../mcp/servers';
import type { Model } from '../model/model';
import type { Approver } from '../policy/approver';
import type { Boundary } from '../policy/boundary';
import type { Policy } from '../policy/policy';
import type { ShelfSources } from '../project/shelf';
import type { Tool } from '../tools/tool';
import { Problem } from '../util/errors';
import type { Workspace } from '../workspace/workspace';

export const IsolationChoice = z.enum(['auto', 'copy']);

export interface Settings extends Policy, Allowance, Partial<Grants> {
  /** The user has asked for the project's own checks, which approves those of `redline.json`. */
  usesProjectChecks?: boolean;
  reviewMode: 'step' | 'draft';
  /** `copy` runs a draft's commands in a copy, even where there is an overlay. */
  isolation: z.infer<typeof IsolationChoice>;
  /** Proof may run altered code where there is no sandbox, without asking. */
  unsandboxed?: boolean;
  /** The chat runs out of sight, where an answer in words would not be read soon. */
  inBackground?: boolean;
  contextWindow?: number;
  checkpointQuotaMb: number;
  chatQuotaMb: number;
}

export const DEFAULT_SETTINGS: Settings = {
  mode: 'standard',
  allow: [],
  allowsLooking: true,
  reviewsDrafts: true,
  lifted: [],
  answers: 'person',
  reviewMode: 'step',
  isolation: 'auto',
  maxSteps: 30,
  trusted: true,
  checkpointQuotaMb: 500,
  chatQuotaMb: 2000,
};

export function isolationFromEnvironment(): Settings['isolation'] {
  const value = process.env.REDLINE_ISOLATION || DEFAULT_SETTINGS.isolation;
  const choice = IsolationChoice.safeParse(value).data;
  if (choice) return choice;
  throw new Problem(`REDLINE_ISOLATION is "${value}". Set it to auto or copy.`);
}

export interface ChosenChecks {
  checks: NamedCheck[];
  /** The user asked for checks, even if none was found. */
  areWanted: boolean;
  /** What the user should know about the choice, such as a check that is left out. */
  notices: string[];
  /** Earlier chats altered these parts of the checks' definitions, and nobody has confirmed them. */
  unconfirmed?: DefinitionPart[];
}

/** All that the core needs from the editor, the terminal or a program. */
export interface Host {
  workspace: Workspace;
  approver: Approver;
  /** The folder for Redline's own state, outside the workspace. */
  home: string;
  /** The user's home folder, if their own rule files count. */
  userFolder?: string;
  settings(): Settings;
  model(): Promise<Model>;
  allowInWorkspace?(prefix: string): Promise<void>;
  /** Makes the chat read-only, or gives it back the mode that it had. */
  setPlanning?(isPlanning: boolean, chat: Chat): void;
  /** The checks that Redline runs itself. By default there are none. */
  checks?(): Promise<ChosenChecks>;
  /** A host whose checks outlast a chat keeps these for the next one. */
  keepUnconfirmed?(parts: DefinitionPart[]): Promise<void>;
  /** A host whose checks outlast a chat takes these in place of its own. */
  useChecks?(checks: Check[]): Promise<void>;
  /** Reads `redline.json`, if that is not to come from the workspace as it now is. */
  projectText?(): Promise<string | undefined>;
  servers?: McpServers;
  language?: LanguageService;
  tools?: Tool[];
  /** Probes for a sandbox. The default is the best one that this system has. */
  sandbox?(): Promise<Probe>;
}

export function shelfSources(
  host: Pick<Host, 'workspace' | 'userFolder' | 'settings'>,
  boundary: Boundary,
): ShelfSources {
  const { workspace, userFolder } = host;
  return { workspace, boundary, userFolder, trusted: host.settings().trusted };
}
