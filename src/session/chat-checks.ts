import type { Chat } from '../chat/chat';
import { type AgentCheck, DEFAULT_CHECK_SECONDS } from '../checks/check';
import { Checker, NoChecks, type Runnable } from '../checks/checker';
import type { Executor } from '../checks/executor';
import { showsFailure, verdictOf } from '../checks/verdict';
import type { Content } from '../exec/place';
import type { CommandRunner } from '../host/command-runner';
import { executorOf } from '../host/executor';
import type { Host } from '../host/host';
import { Boundary } from '../policy/boundary';
import { uniqueBy } from '../util/lists';
import { traced } from '../util/trace';
import type { Evidence } from './evidence';
import { GrantQuestions } from './grant-questions';

/** Runs checks for one chat, and logs their results there. */
export class ChatChecks {
  readonly checker: Checker;

  constructor(
    private readonly host: Host,
    private readonly chat: Chat,
    private readonly runner: CommandRunner,
    private readonly evidence: Evidence,
  ) {
    this.checker = new Checker({
      results: () => chat.ledger.checkResults,
      add(result) {
        chat.emit({ type: 'checked', result });
        const { altered = [] } = chat.ledger.checkResults.at(-1) ?? {};
        if (altered.length > 0) host.keepUnconfirmed?.(altered).catch(traced('Keeping a doubt'));
      },
    });
  }

  async executor(given?: Boundary): Promise<Executor> {
    const boundary = given ?? (await Boundary.load(this.host.workspace, true));
    return executorOf(this.runner, boundary, {
      hasInstalls: () => this.chat.ledger.installs.length > 0,
      offer: new GrantQuestions(this.host, this.chat).offer,
    });
  }

  /** Runs the checks on this content of the draft or, without any, on the real files. */
  async runOn(drafted: Content | undefined, signal: AbortSignal): Promise<void> {
    const checks = await this.chosen();
    if (checks.length === 0) throw new NoChecks();
    const [candidate, executor] = [await this.evidence.candidate(drafted), await this.executor()];
    await this.checker.run(checks, candidate, executor, signal).catch((error) => {
      if (!signal.aborted) throw error;
    });
  }

  /**
   * Returns the named checks. Without any, it returns the test commands that the agent has run, for
   * which Redline asks wherever the agent would have to.
   */
  async chosen(): Promise<Runnable[]> {
    const named = await this.evidence.named();
    if (named.length > 0) return named;
    const { turnChecks, checkResults } = this.chat.ledger;
    const last = checkResults.findLast(({ source }) => source === 'model');
    // A failure stands until that same check passes. A turn without tests keeps those of the last.
    const earlier = verdictOf(checkResults, [], last?.content ?? '').checks.flatMap((check) =>
      check.result?.source === 'model' && (turnChecks.size === 0 || showsFailure(check))
        ? check.result
        : [],
    );
    const all = uniqueBy<AgentCheck>([...turnChecks.values(), ...earlier], ({ key }) => key);
    return all.map(({ command, folder, key, seconds = DEFAULT_CHECK_SECONDS }) => ({
      command,
      folder,
      seconds,
      approved: false,
      agentsKey: key,
    }));
  }
}
