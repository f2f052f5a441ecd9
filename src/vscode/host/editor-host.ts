import { homedir } from 'node:os';
import * as vscode from 'vscode';
import * as z from 'zod';
import { ChatStore } from '../../chat/store';
import type { ChosenChecks, Host, Settings } from '../../host/host';
import type { McpServers } from '../../mcp/servers';
import type { Model } from '../../model/model';
import { editorServers } from './editor-servers';
import type { EditorWorkspace } from './editor-workspace';
import { EditorLanguage } from './language';
import type { Models } from './models';
import { type ModelChoice, userSettings } from './settings';
import { WorkspaceChecks } from './workspace-checks';

const ALLOWED_PREFIXES = 'allowedPrefixes';

export function homeOf(context: vscode.ExtensionContext): string {
  return process.env.REDLINE_HOME || context.globalStorageUri.fsPath;
}

/** The surroundings that the chats of one set of folders share. */
export class EditorHost implements Omit<Host, 'approver'> {
  readonly language: EditorLanguage;
  readonly store: ChatStore;
  readonly servers: McpServers;
  readonly home: string;
  readonly userFolder = homedir();
  readonly workspaceChecks: WorkspaceChecks;
  readonly keepUnconfirmed: Host['keepUnconfirmed'];
  readonly checks: () => Promise<ChosenChecks>;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly models: Models,
    readonly workspace: EditorWorkspace,
  ) {
    const home = homeOf(context);
    this.home = home;
    this.language = new EditorLanguage(workspace);
    this.store = new ChatStore(home, workspace.roots);
    this.workspaceChecks = new WorkspaceChecks(home, workspace.roots);
    this.checks = this.workspaceChecks.chosen;
    this.keepUnconfirmed = this.workspaceChecks.keepUnconfirmed;
    this.servers = editorServers(workspace, home, context.secrets);
  }

  /**
   * These rules are kept in the editor's own storage for this workspace, where the repository
   * cannot write.
   */
  get allowedInWorkspace(): string[] {
    return z.array(z.string()).catch([]).parse(this.context.workspaceState.get(ALLOWED_PREFIXES));
  }

  async setAllowedInWorkspace(prefixes: string[]): Promise<void> {
    await this.context.workspaceState.update(ALLOWED_PREFIXES, [...new Set(prefixes)]);
  }

  readonly allowInWorkspace = (prefix: string): Promise<void> =>
    this.setAllowedInWorkspace([...this.allowedInWorkspace, prefix]);

  settings(): Settings {
    const user = userSettings();
    const trusted = vscode.workspace.isTrusted;
    return {
      mode: trusted ? user.mode : 'read-only',
      allow: [...user.allow, ...this.allowedInWorkspace],
      lifted: user.liftedDenials,
      answers: 'person',
      reviewMode: user.review,
      isolation: process.env.REDLINE_ISOLATION === 'copy' ? 'copy' : user.isolation,
      allowsLooking: !user.askToLook,
      reviewsDrafts: true,
      maxSteps: user.maxSteps,
      contextWindow: user.contextWindow ?? undefined,
      chatQuotaMb: user.chatQuotaMb,
      checkpointQuotaMb: user.checkpointQuotaMb,
      trusted,
    };
  }

  model(instead?: ModelChoice): Promise<Model> {
    return this.models.current(instead);
  }
}
