import type { PermissionOption, ToolCallContent } from '@agentclientprotocol/sdk';
import { diffHeading } from '../../changes/diff-text';
import type { FileReview } from '../../changes/file-review';
import type { Review } from '../../changes/review';
import type { Approval, ApprovalPrompt, Approver, Question } from '../../policy/approver';
import { reasonText } from '../../policy/ruling';
import { joinLines, oneLine } from '../../util/text';
import { type Peer, plainText } from './peer';
import type { PeerWorkspace } from './workspace';

const ACCEPT: PermissionOption = { optionId: 'accept', name: 'Accept', kind: 'allow_once' };
const REJECT: PermissionOption = { optionId: 'reject', name: 'Reject', kind: 'reject_once' };
const KEEP: PermissionOption = {
  optionId: 'keep',
  name: 'Keep it as a draft',
  kind: 'reject_once',
};

/**
 * Asks through the editor's permission requests. Each request has one answer, so hunks cannot be
 * decided singly.
 */
export class PeerApprover implements Approver {
  readonly reviewsEachCall = true;

  constructor(
    private readonly peer: Peer,
    private readonly workspace: PeerWorkspace,
  ) {}

  async approve(request: ApprovalPrompt, signal: AbortSignal): Promise<Approval> {
    const { id, kind, subject, allowRules: rules, scripts = [], unsaved } = request;
    const why = joinLines(
      reasonText(request),
      unsaved.length > 0 && `It will not see the unsaved changes in ${unsaved.join(', ')}.`,
    );
    const texts = [subject, why, ...scripts.map(({ name, text }) => `${name}:\n${text}`)];
    const name = `Allow in this chat: ${oneLine(rules?.join(', ') ?? '', 200)}`;
    const always: PermissionOption[] =
      rules && kind !== 'site' ? [{ optionId: 'always', name, kind: 'allow_always' }] : [];
    const content = texts.filter(Boolean).map((text) => plainText(text));
    const choice = await this.peer.choose(
      { toolCallId: id, content },
      [ACCEPT, ...always, REJECT],
      signal,
    );
    if (choice === 'always' && rules) return { approved: true, always: { rules, scope: 'chat' } };
    return { approved: choice === ACCEPT.optionId };
  }

  async review(review: Review, signal: AbortSignal): Promise<undefined> {
    await this.decide(review, review.id, [ACCEPT, REJECT], signal);
  }

  /** Returns false if the user keeps the draft undecided. */
  reviewDraft(review: Review, callId: string, signal: AbortSignal): Promise<boolean> {
    return this.decide(review, callId, [ACCEPT, KEEP, { ...REJECT, name: 'Discard it' }], signal);
  }

  async ask({ id, choices }: Question, signal: AbortSignal): Promise<string | undefined> {
    if (choices.length === 0) return undefined;
    const options = choices.map(
      (name, index): PermissionOption => ({ optionId: `${index}`, name, kind: 'allow_once' }),
    );
    const choice = await this.peer.choose(
      { toolCallId: id },
      [...options, { ...REJECT, name: 'Leave it open' }],
      signal,
    );
    return choices[Number(choice)];
  }

  private async decide(
    review: Review,
    toolCallId: string,
    options: PermissionOption[],
    signal: AbortSignal,
  ): Promise<boolean> {
    const files = review.listed.filter(({ change }) => !change.contested);
    const remarks = [
      ...review.warnings.map((text) => `Warning: ${text}`),
      ...review.contested.map((path) => `Conflict: ${path} changed meanwhile, and is left out.`),
    ];
    const content = [
      ...remarks.map((text) => plainText(text)),
      ...files.flatMap((file) => this.shown(file)),
    ];
    const locations = files.map(({ path }) => ({ path: this.workspace.fileOf(path) }));
    const choice = await this.peer.choose(
      { toolCallId, kind: 'edit', content, locations },
      options,
      signal,
    );
    if (choice !== ACCEPT.optionId && choice !== REJECT.optionId) return false;
    review.decide(choice === ACCEPT.optionId ? 'accepted' : 'rejected');
    review.leaveOutContested();
    return true;
  }

  private shown(file: FileReview): ToolCallContent[] {
    const view = file.view(0);
    const heading =
      view.kind === 'delete' || view.notes.length > 0 ? [plainText(diffHeading(view))] : [];
    if (!file.format) return heading;
    const oldText = view.kind === 'create' && !file.twin ? null : file.before.join('');
    const path = this.workspace.fileOf(file.path);
    return [...heading, { type: 'diff', path, oldText, newText: file.after.join('') }];
  }
}
