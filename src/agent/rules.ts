import { isDeepStrictEqual } from 'node:util';
import type { RuleStatus } from '../chat/events';
import { ruleStatusText } from '../chat/rule-status';
import { Problem } from '../util/errors';
import { redact } from '../util/secrets/redact';
import type { Change } from '../workspace/workspace';
import type { CallContext } from './turn';

/** Logs what became of each rule file, if that is news. */
function reportRules({ chat, handbook }: Pick<CallContext, 'chat' | 'handbook'>): void {
  const { rules, ruleStatuses: before } = chat.ledger;
  const now = handbook.statuses((label) => rules.has(label));
  // A folder's rules that an earlier turn loaded are still in the history.
  const earlier = before.filter(
    ({ path }) => rules.has(path) && !now.some((one) => one.path === path),
  );
  if (now.length + before.length === 0) return;
  const files: RuleStatus[] = JSON.parse(JSON.stringify([...now, ...earlier]));
  if (isDeepStrictEqual(files, before)) return;
  chat.emit({ type: 'rules', files });
  for (const file of files) if (file.isFault) chat.tellUserOnce(ruleStatusText(file));
}

/** Replaces the rules in the history whose files have changed since. Call it as a turn starts. */
export async function renewRules({
  chat,
  handbook,
}: Pick<CallContext, 'chat' | 'handbook'>): Promise<void> {
  for (const [source, given] of [...chat.ledger.rules]) {
    const page = await handbook.pageNamed(source);
    if (page && redact(page.text) === given) continue;
    chat.emit({ type: 'rule-withdrawn', source });
    chat.tellModel(
      `${source} has changed or gone, so the rules that you were given from it earlier no longer hold.`,
    );
    if (page) chat.emit({ type: 'note', text: page.text, source });
  }
}

/** Gives the model a rule once, when a tool first touches a path for which it holds. */
export async function noteRules(
  context: Pick<CallContext, 'chat' | 'handbook' | 'files'>,
  paths = context.files.touched.splice(0),
): Promise<void> {
  const { chat, handbook } = context;
  for (const { label, text } of paths.length > 0 ? await handbook.pagesFor(paths) : []) {
    if (!chat.ledger.rules.has(label)) chat.emit({ type: 'note', text, source: label });
  }
  reportRules(context);
}

/** A new file is written without a look at its folder, so its rules must come before its review. */
export async function refuseUnreadRules(
  { chat, handbook }: Pick<CallContext, 'chat' | 'handbook'>,
  changes: Change[],
): Promise<void> {
  const created = changes.filter(({ base }) => base.kind === 'absent').map(({ path }) => path);
  const pages = created.length > 0 ? await handbook.pagesFor(created) : [];
  const unread = pages.map(({ label }) => label).filter((label) => !chat.ledger.rules.has(label));
  if (unread.length === 0) return;
  throw new Problem(
    `Nothing was proposed: ${unread.join(' and ')} has rules for this file, which follow. Read them, then make the call again, changed if they ask for that.`,
  );
}
