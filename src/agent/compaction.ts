import { type HistoryEntry, shrunk, tokensOf } from '../chat/history';
import type { Preamble } from './preamble';
import { digest, modelSummary, withPinnedFacts } from './summary';
import type { ModelContext } from './turn';

const OLD_OUTPUT_CHARS = 240;
// Each compaction costs the prompt cache, so it frees a large share at once.
const TARGET_SHARE = 0.6;
const LATEST_SHARE = 0.25;

/** Finds where the latest turns start. They always include the last reply with its results. */
function startOfLatest(entries: HistoryEntry[], maxTokens: number): number {
  const lastTurn = entries.findLastIndex(({ message }) => message.role === 'assistant');
  let start = Math.max(0, lastTurn);
  let tokens = tokensOf(entries.slice(start));
  for (let index = start - 1; index >= 0; index--) {
    tokens += entries[index]?.tokens ?? 0;
    if (tokens > maxTokens) break;
    if (entries[index]?.message.role !== 'tool') start = index;
  }
  return start;
}

async function summarise(
  context: ModelContext,
  start: number,
  room: number,
  mayAskModel: boolean,
): Promise<void> {
  const { chat } = context;
  const { entries } = chat.history;
  const [old, latest] = [entries.slice(0, start), entries.slice(start)];
  const maxChars = Math.min(6000, Math.max(400, room / 2));
  const written = mayAskModel ? await modelSummary(context, old, maxChars) : undefined;
  if (written?.usage) context.budget.addTokens(written.usage);
  const summary = withPinnedFacts(
    chat.ledger,
    written?.text ?? digest(old, maxChars),
    latest,
    room / 2,
  );
  chat.emit({
    type: 'compaction',
    before: latest[0]?.seq ?? chat.nextSeq,
    summary,
    usage: written?.usage,
  });
}

/** Shortens every entry, as a last resort when the latest turn alone is too large. */
function shrinkEverything({ chat }: ModelContext, room: number): void {
  const sizeAt = (maxChars: number): number =>
    tokensOf(chat.history.entries.map((entry) => shrunk(entry, maxChars)));
  let maxChars = Math.floor(room * 2);
  while (maxChars > OLD_OUTPUT_CHARS && sizeAt(maxChars) > room) {
    maxChars = Math.floor(maxChars / 2);
  }
  maxChars = Math.max(maxChars, OLD_OUTPUT_CHARS);
  if (sizeAt(maxChars) < chat.history.tokens) {
    chat.emit({ type: 'compaction', before: chat.nextSeq, maxChars });
  }
}

/** Keeps the history within the window: by shortening old output if that is enough, else by summary. */
export async function makeRoom(
  context: ModelContext,
  preamble: Preamble,
  { mayAskModel }: { mayAskModel: boolean },
): Promise<void> {
  const { chat, window } = context;
  const room = window.limit - preamble.tokens;
  if (chat.history.tokens <= room) return;

  const { entries } = chat.history;
  const start = startOfLatest(entries, room * LATEST_SHARE);
  const shortened = entries.map((entry, index) =>
    index < start ? shrunk(entry, OLD_OUTPUT_CHARS) : entry,
  );
  if (tokensOf(shortened) <= room * TARGET_SHARE) {
    chat.emit({
      type: 'compaction',
      before: entries[start]?.seq ?? chat.nextSeq,
      maxChars: OLD_OUTPUT_CHARS,
    });
  } else if (start > 1) {
    await summarise(context, start, room, mayAskModel);
  }
  if (chat.history.tokens > room) shrinkEverything(context, room * 0.9);
}

/** Compacts the history because the user asked for it. */
export async function compactNow(context: ModelContext): Promise<void> {
  const { entries } = context.chat.history;
  const start = startOfLatest(entries, 0);
  if (start > 1) await summarise(context, start, context.window.limit, true);
  else context.chat.tellUser('There is nothing to compact yet.');
}
