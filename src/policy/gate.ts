import { resolve } from 'node:path';
import type { Chat } from '../chat/chat';
import type { Affects } from '../chat/events';
import { type Grants, NO_GRANTS } from '../exec/grants';
import type { Place } from '../exec/place';
import type { Shell } from '../exec/shell/shell';
import { Denied } from '../util/errors';
import { joinLines } from '../util/text';
import type { Site } from '../web/site';
import type { ApprovalPrompt, Approver } from './approver';
import { grantsPower } from './boundary';
import type { Disk } from './commands/working-dirs';
import type { Policy } from './policy';
import { allowedBy, type Ruling, reasonText } from './ruling';
import { judgeSite, ruleFor } from './sites';

export interface CommandAction {
  text: string;
  network: boolean;
  /** The command asks to see the files that are shared with checks. */
  shared?: boolean;
  /** The folder is relative to the first root. */
  folder: string;
}

export interface GatedCall {
  id: string;
  tool: string;
  affects: Affects;
  /** This text is shown when the user is asked. */
  subject: string;
  command?: CommandAction;
  /**
   * The user asked for exactly this call, which answers any question about it but lifts no denial.
   */
  approved?: boolean;
}

export interface Permit {
  /** The user agreed that a sandboxed command may use the network. */
  network: boolean;
  /** The user agreed that it may see the shared files. */
  shared: boolean;
  /** The command only looks, so there is nothing to take back. */
  onlyLooks: boolean;
}

export interface GateContext {
  /** Without a chat, no decision is logged and no grant is remembered. */
  chat?: Chat;
  approver: Approver;
  policy(): Policy;
  shell: Shell;
  place(): Promise<Place>;
  isSecret(path: string): boolean;
  disk: Disk;
  scriptsIn(command: string): Promise<ApprovalPrompt['scripts']>;
  unsaved(): string[];
  allowInWorkspace?(prefix: string): Promise<void>;
  grants(): Promise<Grants>;
}

function withShared(ruling: Ruling, share: string[]): Ruling {
  if (share.length === 0 || ruling.action === 'deny') return ruling;
  const reason = joinLines(
    `It asks to see ${share.join(', ')}, and could disguise a secret from there in what it prints.`,
    ruling.action !== 'allow' && ruling.reason,
  );
  return {
    ...ruling,
    action: 'ask-person',
    rule: ruling.action === 'allow' ? 'shared-file' : ruling.rule,
    reason,
    allowRules: undefined,
  };
}

/** A refusal that is in the log already. */
export class Refused extends Denied {}

/** Every tool call passes here, and every answer is logged with who gave it and why. */
export class Gate {
  constructor(private readonly context: GateContext) {}

  /** Whether a command could run at all, with or without asking. */
  get mayRunCommands(): boolean {
    const { mode, answers, allow } = this.context.policy();
    return mode !== 'read-only' && (answers !== 'nobody' || allow.length > 0);
  }

  async admit(action: GatedCall, signal: AbortSignal): Promise<Permit> {
    const { share } = action.command?.shared ? await this.context.grants() : NO_GRANTS;
    const ruling = withShared(await this.judge(action), share);
    const kind = action.command ? 'command' : 'tool';
    await this.enforce(ruling, { ...action, kind }, signal);
    return {
      shared: share.length > 0,
      network: ruling.network === true,
      onlyLooks: ruling.rule === 'look',
    };
  }

  /**
   * Asks whether a server that the repository names may start. Returns true if a person allowed it.
   */
  async admitServer(id: string, subject: string, signal: AbortSignal): Promise<boolean> {
    const reason = 'The repository asks for it. It runs outside the sandbox, with your rights.';
    await this.enforce(
      { action: 'ask', rule: 'repository-server', reason },
      { id, kind: 'server', subject },
      signal,
    );
    return this.context.policy().answers === 'person';
  }

  /** Admits a fetch from a site. A person's yes holds for the rest of the chat. */
  async admitSite(id: string, site: Site, signal: AbortSignal): Promise<void> {
    const { policy, chat } = this.context;
    const ruling = judgeSite(site, this.policyWithGrants());
    await this.enforce(ruling, { id, kind: 'site', subject: site.url }, signal);
    const wasAsked = ruling.action !== 'allow' && policy().answers === 'person';
    if (wasAsked) chat?.emit({ type: 'grant', prefix: ruleFor(site) });
  }

  /** Admits a read of a file outside the workspace, which neither `--yolo` nor a program can allow. */
  async admitFile(id: string, file: string, signal: AbortSignal): Promise<void> {
    const reason = 'It is outside the workspace, and its text would go to the model.';
    const ruling: Ruling = {
      action: this.context.approver.isPerson ? 'ask-person' : 'deny',
      rule: 'outside-workspace',
      reason,
    };
    await this.enforce(ruling, { id, kind: 'file', subject: file }, signal);
  }

  loggingTo(chat: Chat): Gate {
    return new Gate({ ...this.context, chat });
  }

  /** Returns the automatic decision on these edits, or undefined if a person must decide. */
  editsRuling(
    paths: string[],
  ): { accepted: boolean; by: 'policy' | 'yolo'; rule: string } | undefined {
    const { answers } = this.context.policy();
    if (answers === 'yolo') return { accepted: true, by: 'yolo', rule: 'review' };
    if (answers === 'nobody') return { accepted: false, by: 'policy', rule: 'nobody-to-ask' };
    const isAutomatic = this.context.chat?.ledger.acceptsEdits && !paths.some(grantsPower);
    return isAutomatic ? { accepted: true, by: 'policy', rule: 'auto-accept' } : undefined;
  }

  private policyWithGrants(): Policy {
    const policy = this.context.policy();
    return {
      ...policy,
      allow: [...policy.allow, ...(this.context.chat?.ledger.allowedPrefixes ?? [])],
    };
  }

  private async judge({ tool, affects, command }: GatedCall): Promise<Ruling> {
    if (affects === 'read') return { action: 'allow', rule: 'read', reason: 'It only reads.' };
    const policy = this.policyWithGrants();
    if (policy.mode === 'read-only') {
      return {
        action: 'deny',
        rule: 'read-only',
        reason: 'In read-only mode nothing is changed or run. Answer or plan.',
      };
    }
    if (affects === 'change') {
      return { action: 'allow', rule: 'propose', reason: 'It is reviewed before it is written.' };
    }
    const { shell, isSecret, disk } = this.context;
    if (command) {
      const [{ judgeCommand }, { isolation, holdsDraft, caveat }] = await Promise.all([
        import('./commands/judge'),
        this.context.place(),
      ]);
      return judgeCommand(command, {
        policy,
        dialect: shell.dialect,
        isolation,
        holdsDraft,
        caveat,
        hasServices: (await this.context.grants()).services.length > 0,
        isSecret,
        disk,
        cwd: resolve(disk.roots[0] ?? '', command.folder),
      });
    }
    if (policy.allow.includes(tool)) return allowedBy(tool);
    return {
      action: 'ask',
      allowRules: [tool],
      rule: 'external-tool',
      reason: 'This tool acts directly: what it changes is not shown as a diff, drafted or undone.',
    };
  }

  private async enforce(
    ruling: Ruling,
    {
      id,
      kind,
      subject,
      approved,
    }: Pick<ApprovalPrompt, 'kind'> & Pick<GatedCall, 'id' | 'subject' | 'approved'>,
    signal: AbortSignal,
  ): Promise<void> {
    const { chat, approver } = this.context;
    const { action, rule, objections, allowRules } = ruling;
    const reason = reasonText(ruling);
    const { answers } = this.context.policy();
    signal.throwIfAborted();
    const record = (allowed: boolean, by: 'policy' | 'user' | 'yolo', why: string): void => {
      chat?.emit({ type: 'decision', id, allowed, by, rule, reason: why });
      if (!allowed) throw new Refused(rule, why);
    };

    if (action === 'allow') return record(true, 'policy', reason);
    if (action === 'deny') return record(false, 'policy', `Refused: ${reason}`);
    if (approved) return record(true, 'user', 'The user asked for this command.');
    if (action === 'ask' && answers === 'yolo') return record(true, 'yolo', reason);
    if (answers !== 'person') {
      return record(
        false,
        'policy',
        `Refused: this needs a person's approval, and nobody is there to ask. ${reason}`,
      );
    }

    const unsaved = kind === 'command' ? this.context.unsaved() : [];
    const scripts = kind === 'command' ? await this.context.scriptsIn(subject) : undefined;
    const request = {
      id,
      kind,
      subject,
      reason: ruling.reason,
      objections,
      allowRules,
      scripts,
      unsaved,
    };
    const answer = await approver.approve(request, signal);
    signal.throwIfAborted();
    const because = answer.reason ? ` Their reason: ${answer.reason}` : '';
    record(answer.approved, 'user', answer.approved ? reason : `The user rejected this.${because}`);
    for (const prefix of answer.always?.rules ?? []) {
      if (answer.always?.scope === 'chat') chat?.emit({ type: 'grant', prefix });
      else await this.context.allowInWorkspace?.(prefix);
    }
  }
}
