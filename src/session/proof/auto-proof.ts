import { Boundary } from '../../policy/boundary';
import { sum } from '../../util/lists';
import type { Session } from '../session';
import { ofDraft } from './provable';

const QUICK_MS = 10_000;
const AUTO_MINUTES = 2;

/** Proof runs code with parts taken out, so it starts unasked only where that is cheap and can do no harm. */
export class AutoProof {
  /** The content that it last started on. One that the user has stopped stays so. */
  private tried = '';

  constructor(private readonly session: Session) {}

  /** Call it when the draft, its verdict or the chat's work may have changed. */
  async follow(): Promise<void> {
    const { session } = this;
    const { prover, evidence, places, host } = session;
    if (prover.isUnderWay && !prover.isCurrent) await prover.stop();
    if (!this.isDue) return;
    this.tried = evidence.content;
    const { isolation } = await places.get('checks', await Boundary.load(host.workspace, true));
    if (
      isolation === 'contained' &&
      !session.isRunning &&
      !prover.isRunning &&
      session.draft.review
    )
      await prover.prove(() => ofDraft(session), { minutes: AUTO_MINUTES });
  }

  private get isDue(): boolean {
    const { prover, evidence, draft, isRunning, host } = this.session;
    const { verdict, checks, content } = evidence;
    const isIdle = !isRunning && !prover.isRunning && host.settings().mode !== 'read-only';
    const isNew = content !== this.tried && !prover.isCurrent;
    const isQuick = sum(verdict.checks.map(({ result }) => result?.ms ?? 0)) < QUICK_MS;
    return (
      Boolean(draft.review) &&
      isIdle &&
      isNew &&
      checks.length > 0 &&
      verdict.status === 'passed' &&
      isQuick
    );
  }
}
