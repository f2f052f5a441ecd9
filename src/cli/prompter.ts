import { isatty } from 'node:tty';
import { diffHeading, hunkText } from '../changes/diff-text';
import type { FileReview } from '../changes/file-review';
import type { Review } from '../changes/review';
import type { Verdict } from '../checks/verdict';
import type { Approval, ApprovalPrompt, Approver, Question } from '../policy/approver';
import { REACHES_OUT_QUESTION, UNSANDBOXED_QUESTION } from '../policy/approver';
import { isWholeLine } from '../policy/ruling';
import { oneLine } from '../util/text';
import type { Keyboard } from './keyboard';
import { stderr } from './terminal';
import { printVerdictLine } from './verdict';

export const hasTerminal: boolean = isatty(0) && isatty(2);

const VERBS: Partial<Record<ApprovalPrompt['kind'], string>> = {
  site: 'Fetch',
  grant: 'Allow',
  settings: 'Use',
  file: 'Read',
};

/** What a draft's review has beyond an edit's. */
interface DraftReview {
  /** These comments send the draft back. */
  comments: string[];
  /** This is printed once, after the first diff, so that it is in sight of the question. */
  verdict: Verdict | undefined;
}

/** Asks the person at the terminal. */
export class Prompter implements Approver {
  readonly isPerson = true;

  constructor(readonly keyboard: Keyboard) {}

  private read(prompt: string, signal: AbortSignal): Promise<string | undefined> {
    stderr.endLine();
    return this.keyboard.read(prompt, { signal });
  }

  async approve(request: ApprovalPrompt, signal: AbortSignal): Promise<Approval> {
    const { kind, subject, reason, objections = [], scripts = [] } = request;
    // For a site, a plain yes already holds for the chat.
    const rules = kind === 'site' ? undefined : request.allowRules;
    for (const { name, text } of scripts) {
      stderr.line(name, 'bold');
      stderr.line(text.trimEnd());
    }
    stderr.line(subject, 'cyan');
    for (const { part, why } of objections) {
      stderr.line(
        part === subject.trim() ? `  ${why}` : `  ${oneLine(part, 120)}: ${why}`,
        'yellow',
      );
    }
    if (reason) stderr.line(reason, 'dim');
    if (rules) {
      const what = isWholeLine(rules)
        ? 'exactly this command'
        : `commands that start with: ${rules.join(', ')}`;
      stderr.line(`"a" allows ${what}`, 'dim');
    }
    const question = `${VERBS[kind] ?? 'Run'} it? [y]es, [n]o${rules ? ', [a]lways in this chat' : ''}: `;
    const choice = await this.choose(question, rules ? 'yna' : 'yn', signal);
    if (choice === 'a' && rules) return { approved: true, always: { rules, scope: 'chat' } };
    if (choice === 'y') return { approved: true };
    const isForAgent = kind !== 'grant' && kind !== 'settings';
    return { approved: false, reason: isForAgent ? await this.askReason(signal) : undefined };
  }

  async ask({ question, choices }: Question, signal: AbortSignal): Promise<string | undefined> {
    stderr.line(question, 'cyan');
    for (const [index, choice] of choices.entries()) stderr.line(`  ${index + 1}. ${choice}`);
    const prompt = choices.length > 0 ? 'A number, or your own answer: ' : 'Your answer: ';
    const answer = await this.read(prompt, signal);
    return (/^\d+$/.test(answer ?? '') && choices[Number(answer) - 1]) || answer || undefined;
  }

  async allowUnsandboxed(signal: AbortSignal, reachesOut = false): Promise<boolean> {
    stderr.line(reachesOut ? REACHES_OUT_QUESTION : UNSANDBOXED_QUESTION, 'yellow');
    return (
      (await this.choose(
        `Run it ${reachesOut ? 'all the same' : 'without a sandbox'}? [y]es, [n]o: `,
        'yn',
        signal,
      )) === 'y'
    );
  }

  async reviewDraft(
    review: Review,
    verdict: Verdict | undefined,
    signal: AbortSignal,
  ): Promise<{ reason?: string; comments: string[] }> {
    const draft: DraftReview = { comments: [], verdict };
    return { reason: await this.review(review, signal, draft), comments: draft.comments };
  }

  async review(
    review: Review,
    signal: AbortSignal,
    draft?: DraftReview,
  ): Promise<string | undefined> {
    const files = review.listed;
    for (const [index, file] of files.entries()) {
      // "All the rest" reaches the later files too, so the question says that there are some.
      const where = files.length > 1 ? ` in file ${index + 1} of ${files.length}` : '';
      if (!this.keyboard.isClosed && !signal.aborted)
        await this.reviewFile(review, file, where, signal, draft);
    }
    const hasRejected = review.decisions.flat().includes('rejected') && !draft?.comments.length;
    return hasRejected ? this.askReason(signal) : undefined;
  }

  private async reviewFile(
    review: Review,
    file: FileReview,
    where: string,
    signal: AbortSignal,
    draft: DraftReview | undefined,
  ): Promise<void> {
    const diff = file.view(Number.POSITIVE_INFINITY);
    stderr.line(diffHeading(diff), 'bold');
    if (file.change.contested) {
      stderr.line('Left out: the hunks where you changed the same lines meanwhile.', 'yellow');
    }
    for (const hunk of file.decisions.keys()) {
      if (file.decisions[hunk] !== 'pending') continue;
      const view = diff.hunks[hunk];
      if (view) stderr.diff(hunkText(view));
      if (draft?.verdict) {
        printVerdictLine(draft.verdict);
        draft.verdict = undefined;
      }
      if (file.twin) for (const other of diff.hunks.slice(1)) stderr.diff(hunkText(other));
      const position = file.twin ? 'the move' : `${hunk + 1}/${file.decisions.length}`;
      const [keys, more] = draft ? ['ynarfdc', ', [c]omment'] : ['ynarfd', ''];
      const choice = await this.choose(
        `Accept ${position}${where}? [y]es, [n]o, [a]ll the rest, [r]eject the rest, this [f]ile, [d]rop this file${more}: `,
        keys,
        signal,
      );
      if (choice === undefined) return;
      const decision = 'yaf'.includes(choice) ? 'accepted' : 'rejected';
      if (choice === 'c') {
        const text = await this.read('What should change here? ', signal);
        if (text) draft?.comments.push(`${file.path}:${view?.newLine ?? 1}\n${text}`);
      } else if (choice === 'a' || choice === 'r') review.decideRest(decision);
      else {
        const rest = 'fd'.includes(choice)
          ? [...file.decisions.keys()].filter(
              (index) => index >= hunk && file.decisions[index] === 'pending',
            )
          : [hunk];
        for (const index of rest) review.decide(decision, { path: file.path, hunk: index });
      }
    }
  }

  async choose(prompt: string, keys: string, signal: AbortSignal): Promise<string | undefined> {
    for (;;) {
      const answer = (await this.read(prompt, signal))?.toLowerCase();
      if (answer === undefined) return undefined;
      if (/^([a-z]|yes|no|all|always)$/.test(answer) && keys.includes(answer.charAt(0))) {
        return answer.charAt(0);
      }
      stderr.line('Answer with one of those letters. After n, you can give a reason.', 'dim');
    }
  }

  private async askReason(signal: AbortSignal): Promise<string | undefined> {
    return (await this.read('Reason for the agent (optional): ', signal)) || undefined;
  }
}
