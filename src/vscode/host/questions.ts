import { basename, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { commentsAmong, commentsText } from '../../changes/comments';
import type { Review } from '../../changes/review';
import type { Approval, ApprovalPrompt, Approver, Question } from '../../policy/approver';
import { deferred, onAbort } from '../../util/async';
import { newId } from '../../util/hash';
import { Listeners } from '../../util/listeners';
import { removeTree } from '../../util/remove-tree';
import { writeWhole } from '../../util/stored';
import { traced } from '../../util/trace';
import { BlobStore } from '../../workspace/blobs';
import { OpenReview, type ReviewOwner } from '../review/open-review';

const EDIT_KEY = 'edit.';
const REWORK = 'Make the change again, as these comments on it say.';

/** What one chat is waiting for. It lives in the host, so no tab or view can lose it. */
export class Questions implements Approver {
  readonly changed = new Listeners();
  approval: { request: ApprovalPrompt; answer(approval: Approval): void } | undefined;
  question: (Question & { answer(text: string | undefined): void }) | undefined;
  edit: OpenReview | undefined;

  constructor(
    private readonly owner: ReviewOwner,
    readonly allowUnsandboxed?: Approver['allowUnsandboxed'],
  ) {
    const { chat } = owner;
    chat.onEvent.add(({ type }) => {
      if (type === 'end' && !chat.isSealed)
        this.keepTyping().catch(traced('Keeping what was typed'));
    });
  }

  async ask(question: Question, signal: AbortSignal): Promise<string | undefined> {
    const answer = deferred<string | undefined>();
    this.question = { ...question, answer: answer.resolve };
    await this.waitFor(question.id, answer.promise, signal, () => answer.resolve(undefined));
    return answer.promise;
  }

  async approve(request: ApprovalPrompt, signal: AbortSignal): Promise<Approval> {
    const answer = deferred<Approval>();
    this.approval = { request, answer: answer.resolve };
    await this.waitFor(request.id, answer.promise, signal, () =>
      answer.resolve({ approved: false }),
    );
    return answer.promise;
  }

  async review(review: Review, signal: AbortSignal): Promise<string | undefined> {
    const reason = deferred<string | undefined>();
    const conclude = async (accept: boolean, text: string | undefined): Promise<boolean> => {
      review.conclude(accept);
      reason.resolve(text);
      return true;
    };
    const forget = await this.keepDecisions(review);
    const rework = (comments: string): unknown => conclude(false, `${REWORK}\n\n${comments}`);
    this.edit = new OpenReview(review, this.owner, { conclude, rework });
    review.changed.add(() => this.changed.notify());
    await this.waitFor(review.id, reason.promise, signal, () => reason.resolve(undefined));
    if (review.isDecided) await forget().catch(traced('Removing a decided edit'));
    return reason.promise;
  }

  /** Ticks and rewrites outlast a restart, after which the same edit is proposed again. */
  private async keepDecisions(review: Review): Promise<() => Promise<void>> {
    const { chat, unsent } = this.owner;
    // A server may use a call's id again after a rewind.
    const draft = `${review.id} ${chat.events.findLast(({ type }) => type === 'reply')?.seq}`;
    review.key = `${EDIT_KEY}${chat.id} ${draft}`;
    const prefix = `rewrite ${draft} `;
    const rewrites = (): [string, string][] =>
      Object.entries(unsent.fields).filter(([field]) => field.startsWith(prefix));
    // Ticks and rewrites both name a base, which is stored since the file may change before the
    // next start.
    const folder = join(chat.folder, 'waiting');
    const bases = new BlobStore(folder);
    for (const { change } of review.files) await bases.put(change.base);
    for (const [field, text] of rewrites()) {
      const [base = '', ...path] = field.slice(prefix.length).split(' ');
      await review.recallRewrite(path.join(' '), base, text, bases);
    }
    const ticks = chat.events
      .flatMap((event) => (event.type === 'ticked' && event.draft === draft ? event.ticks : []))
      .filter(({ path }) => !review.file(path)?.change.contested);
    await review.loadBases(ticks, bases);
    review.recall(ticks);
    review.store = (made) => chat.emit({ type: 'ticked', draft, ticks: made });
    review.changed.add(() => {
      for (const file of review.files.filter(({ path }) => review.rewrites.has(path))) {
        unsent.type(`${prefix}${file.baseHash} ${file.path}`, file.after.join(''));
      }
    });
    return () => {
      for (const [field] of rewrites()) unsent.type(field, '');
      return removeTree(folder);
    };
  }

  /** After Stop, or if the edit could not be proposed again, what the user typed is in no review. */
  private async keepTyping(): Promise<void> {
    const { chat, unsent } = this.owner;
    const comments = commentsAmong(unsent.fields, (key) => key.startsWith(EDIT_KEY));
    if (comments.length > 0) {
      for (const { field } of comments) unsent.type(field, '');
      await setImmediate();
      chat.tellUser(`Your comments were not sent:\n${commentsText(comments)}`);
    }
    for (const [field, text] of Object.entries(unsent.fields)) {
      const path = /^rewrite .*? (?:[0-9a-f]{64}|absent) (.*)/s.exec(field)?.[1];
      if (!path) continue;
      const file = join(chat.folder, 'rewrites', newId(), basename(path));
      await writeWhole(file, text);
      chat.tellUser(`Your rewrite of ${path} was not written. It is kept in ${file}`);
      unsent.type(field, '');
    }
  }

  private async waitFor(
    id: string,
    answer: Promise<unknown>,
    signal: AbortSignal,
    giveUp: () => void,
  ): Promise<void> {
    const stopListening = onAbort(signal, giveUp);
    if (!signal.aborted) {
      this.owner.chat.emit({ type: 'waiting', id });
      this.changed.notify();
    }
    await answer;
    stopListening();
    this.approval = undefined;
    this.question = undefined;
    this.edit = undefined;
    this.changed.notify();
  }
}
