import type { Budget } from '../agent/budget';
import type { Chat } from '../chat/chat';
import type { Candidate } from '../checks/candidate';
import { titleOf } from '../checks/check';
import type { Runnable } from '../checks/checker';
import type { Executor } from '../checks/executor';
import { findChecks } from '../checks/find/find';
import { isMendable, verdictOf } from '../checks/verdict';
import { verdictText } from '../checks/verdict-text';
import type { Draft } from '../draft/draft';
import type { Gate } from '../policy/gate';
import type { Policy } from '../policy/policy';
import { joinLines } from '../util/text';
import { isDocument } from '../workspace/file-kinds';
import { rootDir } from '../workspace/workspace';
import type { ChatChecks } from './chat-checks';
import type { Evidence } from './evidence';

const MAX_ROUNDS = 3;
const CLEANED =
  ' First it removed the ignored and temporary files that your commands made, installs aside.';
const MEND =
  'Mend the cause, and leave the checks and their settings as they are. Redline runs them again when you finish. If a failure has nothing to do with the task, say so and finish.';

interface TurnWork {
  chat: Chat;
  evidence: Evidence;
  checks: Pick<ChatChecks, 'checker' | 'chosen'>;
  executor: Executor;
  draft: Draft;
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
    const { chat, evidence, drafting, policy, draft } = this.work;
    if (policy().mode === 'read-only' || !draft.changeset.workspace.roots[0]?.dir) return false;
    const { files, others } = await evidence.changes(drafting);
    const changed = drafting ? files : [...files, ...others];
    if (changed.length === 0) return false;
    const checks = await this.work.checks.chosen();
    const isNamed = checks.some(({ agentsKey }) => !agentsKey);
    const isCode = !changed.every(isDocument);
    const isDue = isNamed || isCode || chat.ledger.turnChecks.size > 0;
    if (checks.length > 0 && isDue && (await this.runChecks(checks, isNamed))) return true;
    return !isNamed && isCode && this.askToCheck(checks.length > 0);
  }

  /** The verdict is about what Accept would write, so the checks leave out what the user has unticked. */
  private async candidate(): Promise<Candidate> {
    const { evidence, drafting, draft } = this.work;
    if (!drafting) return evidence.candidate(undefined);
    if (!draft.hasTicks) return evidence.candidate(await draft.changeset.overDisk());
    await draft.refresh();
    return evidence.candidate(await draft.selection());
  }

  private async runChecks(chosen: Runnable[], isNamed: boolean): Promise<boolean> {
    const { chat, executor, budget, drafting, signal } = this.work;
    const candidate = await this.candidate();
    await this.work.checks.checker.runIfNeeded(chosen, candidate, executor, signal);
    const { hash } = candidate;
    const { status, checks } = verdictOf(chat.ledger.checkResults, isNamed ? chosen : [], hash);
    // A model that has heard of this very failure, and finishes all the same, has had its say.
    const isNews = !this.sentBack.has(hash) && this.sentBack.size < MAX_ROUNDS;
    const failed = checks.filter(isMendable);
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

  /** With no check named, only the agent can choose one, so it is asked once to run the tests. */
  private async askToCheck(hasOwn: boolean): Promise<boolean> {
    const { chat, gate, drafting, draft, budget } = this.work;
    if (this.hasAsked || budget.limitReached || !(drafting || gate.mayRunCommands)) return false;
    const ranTests = chat.ledger.checkResults.some(
      ({ kind = 'tests', outcome }) => kind === 'tests' && outcome !== 'empty',
    );
    if (hasOwn && ranTests) return false;
    const { checks, tests } = await findChecks(rootDir(draft.changeset.workspace));
    // A linter's pass says little of a project that has tests.
    const tried = [...chat.ledger.turnChecks.values()].map(titleOf);
    const wanted = (hasOwn ? tests : checks).map(titleOf).filter((title) => !tried.includes(title));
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
