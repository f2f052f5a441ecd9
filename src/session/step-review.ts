import type { Settlement } from '../agent/turn';
import type { Changeset } from '../changes/changeset';
import { rebase } from '../changes/rebase';
import { Review } from '../changes/review';
import { findWarnings, followWarnings } from '../changes/warnings';
import type { Chat } from '../chat/chat';
import type { Host } from '../host/host';
import type { Gate } from '../policy/gate';
import { messageOf } from '../util/errors';
import { joinLines } from '../util/text';
import { trace, traced } from '../util/trace';
import { type Change, sameContent } from '../workspace/workspace';
import type { Edits } from './edits';
import { type ProposedEdit, WaitingEdits } from './waiting-edits';

const NOBODY_TO_ASK =
  'Refused: an edit needs approval, and nobody is there to ask. Nothing was written.';
const LEFT_OUT = 'The user rejected this edit, and accepted others.';
const SEE_FIRST = 'The edits of your reply were reviewed together: see the result of the first.';

type EditsRuling = ReturnType<Gate['editsRuling']>;

interface HeldEdit extends ProposedEdit {
  id: string;
  review: Review;
}

interface SettledEdits {
  settled: Settlement;
  /** Says which files each call has in the selection. */
  calls: { id: string; paths: string[] }[];
  newErrors: ReturnType<NonNullable<Host['language']>['watchErrors']> | undefined;
}

/** A turn's edits in step review. The changeset holds one reply's, and is settled before the agent goes on. */
export class StepReview {
  private readonly held: HeldEdit[] = [];

  constructor(
    private readonly parts: { host: Host; chat: Chat; edits: Edits; changeset: Changeset },
    private readonly gate: Gate,
    private readonly signal: AbortSignal,
  ) {}

  /**
   * Returns undefined if the changes wait for a person, who reviews them with the reply's other
   * edits.
   */
  async propose(id: string, { changes, seen }: ProposedEdit): Promise<Settlement | undefined> {
    const { edits, host } = this.parts;
    this.held.push({ id, changes, seen, review: await edits.propose(id, changes, false) });
    if (this.ruling || host.approver.reviewsEachCall) return (await this.reviewHeld()).get(id);
    return undefined;
  }

  async reviewHeld(): Promise<Map<string, Settlement>> {
    const { ruling } = this;
    const held = this.held.splice(0);
    try {
      return await this.review(held, ruling);
    } catch (error) {
      if (!this.signal.aborted) trace('A review failed', error);
      const report = `Error: ${messageOf(error)}`;
      return new Map(held.map(({ id }) => [id, { outcome: 'unwritten', report }]));
    } finally {
      this.parts.changeset.clear();
    }
  }

  /** Edits that are already held wait for a person, whatever has been switched on since. */
  private get ruling(): EditsRuling {
    const [only, another] = this.held;
    return only && !another
      ? this.gate.editsRuling(only.changes.map(({ path }) => path))
      : undefined;
  }

  private async review(held: HeldEdit[], ruling: EditsRuling): Promise<Map<string, Settlement>> {
    const { host, chat } = this.parts;
    const ids = held.length > 1 ? held.map(({ id }) => id) : undefined;
    const review = await this.joined(held);
    if (ids) this.show(review, ids);
    if (ruling?.accepted) review.decideRest('accepted');
    const isAsked = !ruling && review.files.length > 0;
    let reason: string | undefined;
    const staysOpen = isAsked && host.approver.reviewsAgain;
    for (;;) {
      if (staysOpen) await Promise.all([review.fit(), new WaitingEdits(chat).keep(held)]);
      if (isAsked)
        reason = joinLines(reason, await host.approver.review(review, this.signal)) || undefined;
      // Stop is no answer, and must not be logged as the user's no.
      if (!(staysOpen ? review.isConcluded : review.isDecided)) this.signal.throwIfAborted();
      const answer = await this.settle(held, review, ruling, reason);
      if (answer.settled.outcome !== 'unwritten' || !staysOpen)
        return this.report(review, ruling, answer);
      // As a draft does, the review stays open, and shows what now conflicts.
      review.reopen();
      chat.tellUser(answer.settled.fault ?? '');
    }
  }

  private show(review: Review, calls: string[] | undefined): void {
    const { id, warnings } = review;
    const files = review.files.map((file) => file.view());
    this.parts.chat.emit({ type: 'proposal', id, files, warnings, drafted: false, calls });
  }

  private async settle(
    held: HeldEdit[],
    review: Review,
    ruling: EditsRuling,
    reason: string | undefined,
  ): Promise<SettledEdits> {
    const { host, chat, edits } = this.parts;
    const ids = held.length > 1 ? held.map(({ id }) => id) : undefined;
    review.decideRest('rejected');
    await findWarnings(review);
    if (review.rewrites.size > 0 || review.isFitted) this.show(review, ids);
    const calls = held.map(({ id, changes }) => ({
      id,
      paths: changes.filter((change) => this.isKept(change, review)).map(({ path }) => path),
    }));
    const { by = 'user' as const, rule = 'review' } = ruling ?? {};
    const isTaken = review.files.length === 0 || review.selection().length > 0;
    for (const { id, paths } of calls) {
      const allowed = isTaken && (!ids || paths.length > 0);
      chat.emit({ type: 'decision', id, allowed, by, rule, reason });
    }
    const newErrors = host.language?.watchErrors();
    return {
      calls,
      newErrors,
      settled: await edits.settle(review.id, review, reason, ids && calls),
    };
  }

  private async report(
    review: Review,
    ruling: EditsRuling,
    { calls, newErrors, settled }: SettledEdits,
  ): Promise<Map<string, Settlement>> {
    const { outcome, written = [] } = settled;
    // The edit has landed, so a failure to look for errors must not fail it.
    const errors =
      written.length > 0 &&
      (await newErrors?.(written, this.signal).catch(traced('Looking for new errors')));
    const warnings = written.length > 0 ? review.warnings.map((text) => `Warning: ${text}`) : [];
    const report =
      ruling?.accepted === false ? NOBODY_TO_ASK : joinLines(settled.report, ...warnings, errors);
    return new Map(
      calls.map(({ id, paths }, index) => {
        const isLeftOut = calls.length > 1 && outcome === 'partial' && paths.length === 0;
        const told = joinLines(isLeftOut && LEFT_OUT, index === 0 ? report : SEE_FIRST);
        return [id, { outcome: isLeftOut ? 'rejected' : outcome, report: told }];
      }),
    );
  }

  private async joined([first, ...others]: HeldEdit[]): Promise<Review> {
    const { changeset, host } = this.parts;
    if (first && others.length === 0) return first.review;
    const review = await Review.open(first?.id ?? '', changeset.all(), host.workspace);
    await followWarnings(review);
    return review;
  }

  /** Whether any of one call's change is in the selection, which other calls may have changed too. */
  private isKept({ path, base, next }: Change, review: Review): boolean {
    const file = review.file(path);
    if (!file?.decisions.includes('rejected')) return true;
    if (file.decisions.every((decision) => decision === 'rejected')) return false;
    const selected = file.selected();
    const encoding = this.parts.host.workspace.encoding(path);
    return !sameContent(
      rebase({ path, base: next, next: base }, selected, encoding).next,
      selected,
    );
  }
}
