import type { Chat } from '../chat/chat';
import { DEFAULT_CHECK_SECONDS } from '../checks/check';
import { Checker, NoChecks, type Runnable } from '../checks/checker';
import type { Executor } from '../checks/executor';
import type { Content } from '../exec/place';
import type { CommandRunner } from '../host/command-runner';
import { executorOf } from '../host/executor';
import type { Host } from '../host/host';
import { Boundary } from '../policy/boundary';
import type { Evidence } from './evidence';

/** Runs checks for one chat, and logs their results there. */
export class ChatChecks {
  readonly checker: Checker;

  constructor(
    private readonly host: Pick<Host, 'workspace' | 'settings'>,
    private readonly chat: Chat,
    private readonly runner: CommandRunner,
    private readonly evidence: Evidence,
  ) {
    this.checker = new Checker({
      results: () => chat.ledger.checkResults,
      countBeforeSetUp: () => chat.ledger.resultsBeforeSetUp,
      add: (result) => chat.emit({ type: 'checked', result }),
    });
  }

  async executor(given?: Boundary): Promise<Executor> {
    const boundary = given ?? (await Boundary.load(this.host.workspace, true));
    return executorOf(this.runner, boundary, () => this.chat.ledger.installs.length > 0);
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
   * Returns the named checks or, without any, the checks that the agent has run, which nobody has
   * confirmed.
   */
  private async chosen(): Promise<Runnable[]> {
    const named = await this.evidence.named();
    if (named.length > 0) return named;
    return this.evidence.verdict.checks.map(({ command, folder, result }) => {
      const { key, kind } = result ?? {};
      return { command, folder, key, kind, seconds: DEFAULT_CHECK_SECONDS, approved: false };
    });
  }
}
