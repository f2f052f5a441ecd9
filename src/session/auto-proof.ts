import { sum } from '../util/lists';
import { isDocument } from '../workspace/file-kinds';
import type { Session } from './session';

const QUICK_MS = 10_000;
const AUTO_MINUTES = 2;

/** Proof runs code with parts taken out, so it starts unasked only where that is cheap and can do no harm. */
export class AutoProof {
  /**
   * The last proof started on this content, so a proof that the user has stopped does not start
   * again.
   */
  private tried = '';

  constructor(
    private readonly session: Pick<
      Session,
      'host' | 'chat' | 'activity' | 'draft' | 'evidence' | 'checks' | 'prover'
    >,
  ) {}

  /** Call it when the draft, its verdict or the chat's work may have changed. */
  async follow(): Promise<void> {
    const { prover, evidence, checks, activity, draft } = this.session;
    if (prover.isUnderWay && !prover.isCurrent) await prover.stop();
    if (!this.isDue) return;
    this.tried = evidence.content;
    const { isolation, reachesOut } = await (await checks.executor()).isolation();
    if (
      isolation === 'contained' &&
      !reachesOut &&
      !activity.isRunning &&
      !prover.isRunning &&
      this.hasWork
    )
      await prover.prove(draft.review ? prover.ofDraft : prover.ofTurn, { minutes: AUTO_MINUTES });
  }

  /** Whether there is a draft, or the last turn has changed code in the real files. */
  private get hasWork(): boolean {
    const {
      draft,
      chat: { ledger },
    } = this.session;
    if (draft.exists || ledger.isDrafting) return draft.review !== undefined;
    const { files, others } = ledger.turn;
    return ledger.workStart !== undefined && ![...files, ...others].every(isDocument);
  }

  private get isDue(): boolean {
    const { prover, evidence, activity, host } = this.session;
    const { verdict, checks, content } = evidence;
    const isIdle = !activity.isRunning && !prover.isRunning && host.settings().mode !== 'read-only';
    const isNew = content !== this.tried && !prover.isCurrent;
    const isQuick = sum(verdict.checks.map(({ result }) => result?.ms ?? 0)) < QUICK_MS;
    return (
      isIdle && isNew && checks.length > 0 && verdict.status === 'passed' && isQuick && this.hasWork
    );
  }
}
