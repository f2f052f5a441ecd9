import type { Chat } from '../chat/chat';
import { titleOf } from '../checks/check';
import { type ProjectSettings, SETTINGS_NAME } from '../checks/project-settings';
import { allOf, flagsFor, type Grants, less, namesOf } from '../exec/grants';
import { Allowances } from '../host/allowances';
import type { Host } from '../host/host';
import type { ApprovalPrompt } from '../policy/approver';
import { messageOf } from '../util/errors';
import { newId } from '../util/hash';
import { joinLines } from '../util/text';

const list = (names: string[]): string => new Intl.ListFormat('en-GB').format(names);

function risksOf({ share = [], services = [], network }: Partial<Grants>): string {
  return joinLines(
    share.length > 0 &&
      'Secrets in shared files are redacted from what the model sees, but a test that it writes could disguise one.',
    services.length > 0 &&
      "A service's data is real, and Reject does not undo what a run does to it.",
    network && 'With the network, a test could send anything that it can read.',
  ).replaceAll('\n', ' ');
}

function summaryOf({ checks = [], share, services, format, ignore }: ProjectSettings): string {
  return joinLines(
    ...checks.map((check) => `Check: ${titleOf(check)}`),
    format && `Format: ${format}`,
    ...share.map((name) => `Share: ${name}`),
    ...services.map((name) => `Service: ${name}`),
    ...ignore.map((glob) => `Leave out of proof: ${glob}`),
  );
}

/** Asks what only a person can allow for a workspace, and keeps the answer. */
export class GrantQuestions {
  private readonly allowances: Allowances;

  constructor(
    private readonly host: Host,
    private readonly chat: Chat,
  ) {
    this.allowances = new Allowances(host);
  }

  private get hasPerson(): boolean {
    return this.host.approver.isPerson === true && this.host.settings().answers === 'person';
  }

  /** Offers what a check lacks. Returns true if it is granted, so that the check is worth another run. */
  readonly offer = async (lacks: Grants, signal: AbortSignal): Promise<boolean> => {
    const { allowances, chat } = this;
    const isRestricted = this.host.settings().mode === 'restricted';
    const lacking = less(
      isRestricted ? allOf({ share: lacks.share }) : lacks,
      await allowances.grants(),
    );
    if (namesOf(lacking).length === 0) return false;
    if (!this.hasPerson)
      chat.tellUserOnce(`To give the checks what they need, pass ${flagsFor(lacking)}`);
    const wanted = less(lacking, (await allowances.answers()).declined);
    if (!this.hasPerson || namesOf(wanted).length === 0) return false;
    const subject = `Your tests need ${list(namesOf(wanted))}.`;
    const isGranted = await this.ask({ kind: 'grant', subject, reason: risksOf(wanted) }, signal);
    await allowances.update(({ granted, declined }) =>
      isGranted ? { granted: allOf(granted, wanted) } : { declined: allOf(declined, wanted) },
    );
    return isGranted;
  };

  /** Call this as a turn starts. Each content of `redline.json` is asked about once. */
  async offerProjectSettings(signal: AbortSignal): Promise<void> {
    const { allowances, chat, host } = this;
    const project = await allowances
      .proposed()
      .catch((error) => chat.tellUserOnce(messageOf(error)));
    const subject = project && summaryOf(project);
    if (!subject || project.hash in (await allowances.answers()).settings) return;
    if (!this.hasPerson) {
      const inEffect = await allowances.project();
      const unused = Object.entries(project).filter(
        ([key, value]) => key !== 'hash' && value?.length && !(key in inEffect),
      );
      if (unused.length > 0)
        chat.tellUserOnce(
          `Nobody has approved ${SETTINGS_NAME}, so this of it is not used: ${list(unused.map(([key]) => key))}.`,
        );
      return;
    }
    const reason =
      `The repository asks for this. Its commands will run without a question. ${risksOf(project)}`.trim();
    const isApproved = await this.ask({ kind: 'settings', subject, reason }, signal);
    await allowances.update(({ settings }) => ({
      settings: { ...settings, [project.hash]: isApproved },
    }));
    if (isApproved && project.checks) await host.useChecks?.(project.checks);
  }

  private async ask(
    question: Pick<ApprovalPrompt, 'kind' | 'subject' | 'reason'>,
    signal: AbortSignal,
  ): Promise<boolean> {
    const { chat, host } = this;
    const [id, { kind }] = [newId(), question];
    const title = kind === 'grant' ? 'Give the checks what they lack' : `Use ${SETTINGS_NAME}`;
    chat.emit({
      type: 'call',
      id,
      tool: `redline.${kind}`,
      title,
      icon: 'key',
      affects: 'external',
    });
    const { approved } = await host.approver.approve({ ...question, id, unsaved: [] }, signal);
    if (!signal.aborted)
      chat.emit({ type: 'decision', id, allowed: approved, by: 'user', rule: kind });
    const status = signal.aborted ? 'stopped' : approved ? 'ok' : 'refused';
    chat.emit({
      type: 'result',
      id,
      status,
      text: approved ? 'Allowed in this workspace.' : 'Not allowed.',
    });
    signal.throwIfAborted();
    return approved;
  }
}
