import type { LanguageService } from '../code/language';
import type { McpServers } from '../mcp/servers';
import type { Model } from '../model/model';
import type { Policy } from '../policy/policy';
import type { Reviewer } from '../policy/reviewer';
import type { Probe } from '../sandbox/probe';
import type { Tool } from '../tools/tool';
import type { Workspace } from '../workspace/workspace';

export interface Settings extends Policy {
  review: 'step' | 'draft';
  maxSteps: number;
  maxTokens?: number;
  contextWindow?: number;
  /** An untrusted workspace is read-only, and its configuration is not loaded. */
  trusted: boolean;
  checkpointQuotaMb: number;
}

export const DEFAULT_SETTINGS: Settings = {
  mode: 'standard',
  allow: [],
  lifted: [],
  answers: 'person',
  review: 'step',
  maxSteps: 30,
  trusted: true,
  checkpointQuotaMb: 500,
};

/** All that the core needs from the editor, the terminal or a program. */
export interface Host {
  workspace: Workspace;
  reviewer: Reviewer;
  /** The folder for Redline's own state, outside the workspace. */
  home: string;
  settings(): Settings;
  model(): Promise<Model>;
  allowInWorkspace?(prefix: string): Promise<void>;
  servers?: McpServers;
  language?: LanguageService;
  tools?: Tool[];
  /** By default, the best one that this system has. */
  sandbox?(): Promise<Probe>;
}
