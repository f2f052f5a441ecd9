import { createInterface, type Interface } from 'node:readline';
import { diffHeading, hunkText } from '../changes/diff-text';
import type { FileReview } from '../changes/file-review';
import type { Review } from '../changes/review';
import type { Approval, ApprovalRequest, Approver } from '../policy/approver';
import { stderr } from './terminal';

export const hasTerminal: boolean = Boolean(process.stdin.isTTY && process.stderr.isTTY);

/** Asks the person at the terminal. */
export class Prompter implements Approver {
  private readonly readline: Interface;
  isClosed = false;

  constructor(onInterrupt: () => void) {
    this.readline = createInterface({ input: process.stdin, output: process.stderr });
    this.readline.on('SIGINT', onInterrupt).on('close', () => {
      this.isClosed = true;
    });
  }

  /** Undefined after Ctrl+D, or when the signal fires. */
  ask(prompt: string, signal?: AbortSignal): Promise<string | undefined> {
    if (this.isClosed || signal?.aborted) return Promise.resolve(undefined);
    stderr.endLine();
    // Keys typed before the question was shown must not answer it.
    this.clearLine();
    return new Promise((resolve) => {
      const finish = (answer?: string): void => {
        this.readline.off('close', giveUp);
        signal?.removeEventListener('abort', giveUp);
        resolve(answer?.trim());
      };
      const giveUp = (): void => finish();
      this.readline.once('close', giveUp).question(prompt, { signal }, finish);
      signal?.addEventListener('abort', giveUp);
    });
  }

  private clearLine(): void {
    if (this.readline.line === '') return;
    this.readline.write(null, { ctrl: true, name: 'e' });
    this.readline.write(null, { ctrl: true, name: 'u' });
  }

  close(): void {
    this.readline.close();
  }

  async approve(request: ApprovalRequest, signal: AbortSignal): Promise<Approval> {
    const { subject, reason, prefix } = request;
    stderr.line(subject, 'cyan');
    stderr.line(reason, 'dim');
    if (prefix) stderr.line(`"a" allows commands that start with: ${prefix}`, 'dim');
    const question = prefix
      ? 'Run it? [y]es, [n]o, [a]lways in this chat: '
      : 'Run it? [y]es, [n]o: ';
    const choice = await this.choose(question, prefix ? 'yna' : 'yn', signal);
    if (choice === 'a' && prefix) return { approved: true, always: { prefix, scope: 'chat' } };
    if (choice === 'y') return { approved: true };
    return { approved: false, reason: await this.askReason(signal) };
  }

  async review(review: Review, signal: AbortSignal): Promise<string | undefined> {
    for (const file of review.files) {
      if (!this.isClosed && !signal.aborted) await this.reviewFile(review, file, signal);
    }
    return review.decisions.flat().includes('rejected') ? this.askReason(signal) : undefined;
  }

  private async reviewFile(review: Review, file: FileReview, signal: AbortSignal): Promise<void> {
    const diff = file.view(Number.POSITIVE_INFINITY);
    stderr.line(diffHeading(diff), 'bold');
    if (file.change.contested) {
      stderr.line('Left out: you changed the same lines meanwhile.', 'yellow');
    }
    for (const hunk of file.decisions.keys()) {
      if (file.decisions[hunk] !== 'pending') continue;
      const view = diff.hunks[hunk];
      if (view) stderr.diff(hunkText(view));
      const position = `${hunk + 1}/${file.decisions.length}`;
      const choice = await this.choose(
        `Accept ${position}? [y]es, [n]o, [a]ll the rest, [r]eject the rest: `,
        'ynar',
        signal,
      );
      if (choice === undefined) return;
      if (choice === 'y' || choice === 'n') {
        review.decide(choice === 'y' ? 'accepted' : 'rejected', { path: file.path, hunk });
      } else {
        review.decideRest(choice === 'a' ? 'accepted' : 'rejected');
      }
    }
  }

  private async choose(
    prompt: string,
    keys: string,
    signal: AbortSignal,
  ): Promise<string | undefined> {
    for (;;) {
      const answer = (await this.ask(prompt, signal))?.toLowerCase();
      if (answer === undefined) return undefined;
      if (/^(y|yes|n|no|a|all|always|r)$/.test(answer) && keys.includes(answer.charAt(0))) {
        return answer.charAt(0);
      }
    }
  }

  private async askReason(signal: AbortSignal): Promise<string | undefined> {
    return (await this.ask('Reason for the agent (optional): ', signal)) || undefined;
  }
}
