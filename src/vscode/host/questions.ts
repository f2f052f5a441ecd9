import { basename, join } from 'node:path';
import { BlobStore } from '../../changes/blobs';
import type { Review } from '../../changes/review';
import type { Chat } from '../../chat/chat';
import type { Unsent } from '../../chat/unsent';
import type { Approval, ApprovalRequest, Approver } from '../../policy/approver';
import { deferred, onAbort } from '../../util/async';
import { newId } from '../../util/hash';
import { Listeners } from '../../util/listeners';
import { removeTree } from '../../util/remove-tree';
import { writeWhole } from '../../util/stored';
import { traced } from '../../util/trace';

/** A review that the user can act on, in the chat or in the editor. */
export interface OpenReview {
  review: Review;
  finish(accept: boolean, reason?: string): unknown;
}

/** What one chat is waiting for. It lives in the host, so no tab or view can lose it. */
export class Questions implements Approver {
  readonly changed = new Listeners();
  approval: { request: ApprovalRequest; answer(approval: Approval): void } | undefined;
  edit: OpenReview | undefined;

  constructor(
    private readonly chat: Chat,
    private readonly unsent: Unsent,
  ) {
    chat.onEvent.add(({ type }) => {
      if (type === 'end' && !chat.isSealed) this.keepRewrites().catch(traced('Keeping a rewrite'));
    });
  }

  async approve(request: ApprovalRequest, signal: AbortSignal): Promise<Approval> {
    const answer = deferred<Approval>();
    this.approval = { request, answer: answer.resolve };
    await this.waitFor(request.id, answer.promise, signal, () =>
      answer.resolve({ approved: false }),
    );
    return answer.promise;
  }

  async review(review: Review, signal: AbortSignal): Promise<string | undefined> {
    const reason = deferred<string | undefined>();
    const finish = (accept: boolean, text?: string): void => {
      review.conclude(accept);
      reason.resolve(text);
    };
    const forget = await this.keepDecisions(review);
    this.edit = { review, finish };
    review.changed.add(() => this.changed.notify());
    await this.waitFor(review.id, reason.promise, signal, () => reason.resolve(undefined));
    if (review.isDecided) await forget().catch(traced('Removing a decided edit'));
    return reason.promise;
  }

  /** Ticks and rewrites outlast a restart, after which the same edit is proposed again. */
  private async keepDecisions(review: Review): Promise<() => Promise<void>> {
    const { chat, unsent } = this;
    // A server may use a call's id again after a rewind.
    const draft = `${review.id} ${chat.events.findLast(({ type }) => type === 'reply')?.seq}`;
    const prefix = `rewrite ${draft} `;
    const rewrites = (): [string, string][] =>
      Object.entries(unsent.fields).filter(([field]) => field.startsWith(prefix));
    // Both name a base, and the file may have changed by the next start.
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
  private async keepRewrites(): Promise<void> {
    const { chat, unsent } = this;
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
      this.chat.emit({ type: 'waiting', id });
      this.changed.notify();
    }
    await answer;
    stopListening();
    this.approval = undefined;
    this.edit = undefined;
    this.changed.notify();
  }
}
