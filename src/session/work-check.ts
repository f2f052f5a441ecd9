import type { Budget } from '../agent/budget';
import type { Changeset } from '../changes/changeset';
import type { Chat } from '../chat/chat';
import type { Candidate } from '../checks/candidate';
import { type NamedCheck, titleOf } from '../checks/check';
import type { Checker } from '../checks/checker';
import type { Executor } from '../checks/executor';
import { findChecks } from '../checks/find/find';
import { showsFailure, type Verdict, verdictOf } from '../checks/verdict';
import { verdictText } from '../checks/verdict-text';
import type { Gate } from '../policy/gate';
import type { Policy } from '../policy/policy';
import { joinLines } from '../util/text';
import { isDocument } from '../workspace/file-kinds';
import { rootDir } from '../workspace/workspace';
import type { Evidence } from './evidence';

const MAX_ROUNDS = 3;
const CLEANED =
  ' First it removed the ignored and temporary files that your commands made, installs aside.';
const MEND =
  'Mend the cause, and leave the checks and their settings as they are. Redline runs them again when you finish. If a failure has nothing to do with the task, say so and finish.';

interface TurnWork {
  chat: Chat;
  evidence: Evidence;
  checker: Checker;
  executor: Executor;
  changeset: Changeset;
  drafting: boolean;
  gate: Gate;
  budget: Budget;
  policy(): Policy;
  signal: AbortSignal;
}

/** Looks at one turn's work each time that the model would finish. */
export class WorkCheck {
  private readonly sentBack = new Set<string>();
  private hasAsked = false;

  constructor(private readonly work: TurnWork) {}

  /** Returns true if the model has been given a reason to go on. */
  async sendsBack(): Promise<boolean> {
    const { evidence, drafting, policy, changeset } = this.work;
    if (policy().mode === 'read-only' || !changeset.workspace.roots[0]?.dir) return false;
    const { files, others } = await evidence.changes(drafting);
    const changed = drafting ? files : [...files, ...others];
    const named = changed.length > 0 ? await evidence.named() : [];
    if (named.length > 0) return this.runNamed(named);
    return !changed.every(isDocument) && this.askToCheck();
  }

  private async candidate(): Promise<Candidate> {
    const { evidence, drafting, changeset } = this.work;
    return evidence.candidate(drafting ? await changeset.overDisk() : undefined);
  }

  private async runNamed(named: NamedCheck[]): Promise<boolean> {
    const { chat, checker, executor, budget, drafting, signal } = this.work;
    const candidate = await this.candidate();
    await checker.runIfNeeded(named, candidate, executor, signal);
    const { hash } = candidate;
    const { status, checks } = verdictOf(chat.ledger.checkResults, named, hash);
    // A model that has heard of this very failure, and finishes all the same, has had its say.
    const isNews = !this.sentBack.has(hash) && this.sentBack.size < MAX_ROUNDS;
    const failed = checks.filter(showsFailure);
    if (failed.length === 0 || !isNews || budget.limitReached) return false;
    this.sentBack.add(hash);
    const report = verdictText({ status, checks: failed });
    const wasCleaned = drafting && chat.ledger.installs.length > 0;
    const heading = `Redline ran the checks on your changes.${wasCleaned ? CLEANED : ''}`;
    chat.tellModel(joinLines(heading, report, MEND));
    chat.tellUser(
      `The failure goes back to the agent: round ${this.sentBack.size} of ${MAX_ROUNDS}.`,
    );
    return true;
  }

  /** With no check named, only the agent can run one, so the agent is asked once to do so. */
  private async askToCheck(): Promise<boolean> {
    const { chat, gate, drafting, changeset, budget } = this.work;
    if (this.hasAsked || budget.limitReached || !(drafting || gate.mayRunCommands)) return false;
    const { checkResults } = chat.ledger;
    const hash = checkResults.length > 0 ? (await this.candidate()).hash : '';
    const verdict = verdictOf(checkResults, [], hash);
    const wanted = await wantedChecks(verdict, hash, rootDir(changeset.workspace));
    if (wanted.length === 0) return false;
    this.hasAsked = true;
    chat.tellModel(
      joinLines(
        'The checks have not passed on the files as they are now. Run these with execute_command, each by itself, or say why they do not apply:',
        ...wanted.map((text) => `- ${text}`),
      ),
    );
    chat.tellUser('The model is asked to check its edits.');
    return true;
  }
}

async function wantedChecks(
  { status, checks }: Verdict,
  hash: string,
  dir: string,
): Promise<string[]> {
  const found = checks.some(({ result }) => result?.kind === 'tests')
    ? []
    : (await findChecks(dir)).checks;
  // A linter's pass says little of a project that has tests.
  const unrun = found.filter(({ command }) => !status || /\b(py)?test\b|make check/.test(command));
  // The agent has seen a failure on this content for itself.
  const isOpen = (check: Verdict['checks'][number]): boolean =>
    showsFailure(check) ? check.result?.content !== hash : check.status !== 'passed';
  const open = checks.filter(isOpen).map((check) => `${titleOf(check)}: ${check.reason}`);
  return [...unrun.map(titleOf), ...open];
}
