import { basename, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { commentsAmong, commentsText } from '../../changes/comments';
import type { FileReview } from '../../changes/file-review';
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

const pathIn = (field: string): string | undefined =>
  /^rewrite .*? (?:[0-9a-f]{64}|absent) (.*)/s.exec(field)?.[1];

/** What one chat is waiting for. It lives in the host, so no tab or view can lose it. */
export class Questions implements Approver {
  readonly changed = new Listeners();
  approval: { request: ApprovalPrompt; answer(approval: Approval): void } | undefined;
  question: (Question & { answer(text: string | undefined): void }) | undefined;
  edit: OpenReview | undefined;
  readonly reviewsAgain = true;
  readonly isPerson = true;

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
    const rework = (comments: string): unknown => {
      // What the user has accepted by name stands.
      review.decideRest('rejected');
      return conclude(true, `${REWORK}\n\n${comments}`);
    };
    this.edit = new OpenReview(review, this.owner, { conclude, rework });
    const stopListening = review.changed.add(() => this.changed.notify());
    await this.waitFor(review.id, reason.promise, signal, () => reason.resolve(undefined));
    stopListening();
    await forget().catch(traced('Removing a decided edit'));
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
    for (const [field, text] of review.rewrites.size > 0 ? [] : rewrites()) {
      const [base = '', ...path] = field.slice(prefix.length).split(' ');
      await review.recallRewrite(path.join(' '), base, text, bases);
    }
    const ticks = chat.events.flatMap((event) =>
      event.type === 'ticked' && event.draft === draft ? event.ticks : [],
    );
    await review.loadBases(ticks, bases);
    review.recall(ticks);
    review.store = (made) => chat.emit({ type: 'ticked', draft, ticks: made });
    const known = new Set(review.files.map(({ baseHash }) => baseHash));
    const storeRewrites = (isKept: (file: FileReview) => boolean): void => {
      const kept = review.rewritten.filter(isKept);
      const fields = new Map(
        kept.map((file) => [`${prefix}${file.baseHash} ${file.path}`, file.after.join('')]),
      );
      for (const [field] of rewrites())
        if (!fields.has(field) && review.file(pathIn(field) ?? '')) unsent.type(field, '');
      for (const [field, text] of fields) unsent.type(field, text);
    };
    storeRewrites(() => true);
    const stopListening = review.changed.add(() => {
      for (const { baseHash, change } of review.files.filter((file) => !known.has(file.baseHash))) {
        known.add(baseHash);
        bases.put(change.base).catch(traced('Keeping a base'));
      }
      storeRewrites(() => true);
    });
    return async () => {
      stopListening();
      if (!review.isConcluded) return;
      // A rewrite that is rejected has no other copy, so it is kept when the turn ends.
      storeRewrites((file) => review.dropsTyping(file));
      await removeTree(folder);
    };
  }

  /** After Stop, or if the edit could not be proposed again, what the user typed is in no review. */
  private async keepTyping(): Promise<void> {
    const { chat, unsent } = this.owner;
    const comments = commentsAmong(unsent.fields, (key) => key.startsWith(EDIT_KEY));
    const words = Object.entries(unsent.fields).filter(([field]) =>
      /^(reason|answer) /.test(field),
    );
    await setImmediate();
    if (comments.length > 0)
      chat.tellUser(`Your comments were not sent:\n${commentsText(comments)}`);
    for (const { field } of comments) unsent.type(field, '');
    for (const [field, text] of words.filter(([name]) => name in unsent.fields)) {
      chat.tellUser(`Your ${field.split(' ')[0]} was not sent: ${text}`);
      unsent.type(field, '');
    }
    for (const [field, text] of Object.entries(unsent.fields)) {
      const path = pathIn(field);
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
