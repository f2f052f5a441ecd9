import { isDeepStrictEqual } from 'node:util';
import type { RuleStatus } from '../chat/events';
import { ruleStatusText } from '../chat/rule-status';
import type { Turn } from './turn';

/** Logs what became of each rule file, if that is news. */
function reportRules({ chat, handbook }: Turn): void {
  const { rules, ruleStatuses: before } = chat.ledger;
  const now = handbook.statuses((label) => rules.has(label));
  // What an earlier turn met in a folder is still in the history.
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
export async function noteRules(turn: Turn, paths = turn.files.touched.splice(0)): Promise<void> {
  const { chat, handbook } = turn;
  for (const { label, text } of paths.length > 0 ? await handbook.pagesFor(paths) : []) {
    if (!chat.ledger.rules.has(label)) chat.emit({ type: 'note', text, source: label });
  }
  reportRules(turn);
}
