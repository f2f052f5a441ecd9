import { isDeepStrictEqual } from 'node:util';
import type { RuleStatus } from '../chat/events';
import { ruleStatusText } from '../chat/rule-status';
import { Problem } from '../util/errors';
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
