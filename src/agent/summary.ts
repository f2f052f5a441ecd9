import type { HistoryEntry } from '../chat/history';
import type { Ledger } from '../chat/ledger';
import { planText } from '../chat/plan-text';
import type { Message, Usage } from '../model/model';
import { clipEnd, clipMiddle, joinLines } from '../util/text';
import { trace } from '../util/trace';
import type { ModelContext } from './turn';

const WORK_HEADING = 'Work so far:\n';

const MAX_LISTED_FILES = 100;
const INSTRUCTIONS =
  "Summarise this log of a coding agent's work for the agent itself, in under 300 words: what it learned, " +
  'what it did, what failed, and what comes next. Keep exact paths and names. Write only the summary.';

/** Keeps the first and the last request, and others from the newest back while there is room. */
function keptRequests(requests: string[], maxChars: number): string[] {
  let room = maxChars;
  const newestFirst = requests.toReversed().filter((request, index) => {
    const fits = index === 0 || index === requests.length - 1 || request.length <= room;
    if (fits) room -= request.length;
    return fits;
  });
  return newestFirst.reverse();
}

/** What must survive comes from the log, word for word, and never depends on a summary. */
export function withPinnedFacts(
  ledger: Ledger,
  work: string,
  kept: HistoryEntry[],
  maxChars: number,
): string {
  const isKept = (text: string): boolean =>
    kept.some(
      ({ message }) =>
        message.role === 'user' && message.text.replace(/^\[Redline\] /, '').startsWith(text),
    );
  const requests = keptRequests(
    ledger.requests.filter((request) => !isKept(request)),
    maxChars,
  );
  const files = [...ledger.changedFiles].slice(-MAX_LISTED_FILES);
  const sections = [
    '[Redline] Earlier messages were dropped to make room. This is what remains of them.',
    ...requests.map((request) => `The user asked:\n${request}`),
    ...[...ledger.rules.values()].filter((rule) => !isKept(rule)),
    ledger.plan.length > 0 && `Your plan:\n${planText(ledger.plan)}`,
    ledger.notes && `Your notes:\n${ledger.notes}`,
    files.length > 0 && `Files changed: ${files.join(', ')}`,
    WORK_HEADING + work,
  ];
  return sections.filter(Boolean).join('\n\n');
}

function logLine(message: Message, maxChars: number): string {
  if (message.role === 'tool') return `Result: ${clipMiddle(message.text, maxChars)}`;
  if (message.role === 'assistant') {
    const calls = message.calls.map(
      (call) => `Called ${call.name} ${clipEnd(call.arguments, 160)}`,
    );
    return joinLines(message.text && `Agent: ${clipEnd(message.text, maxChars)}`, ...calls);
  }
  const earlierWork = message.text.lastIndexOf(WORK_HEADING);
  return earlierWork === -1
    ? `User: ${clipEnd(message.text, maxChars)}`
    : message.text.slice(earlierWork + WORK_HEADING.length);
}

/** A summary that needs no model: the latest of the things that the agent said and called. */
export function digest(entries: HistoryEntry[], maxChars: number): string {
  const lines = entries
    .filter(({ message }) => message.role !== 'tool')
    .map(({ message }) => logLine(message, 200));
  return clipMiddle(lines.join('\n'), maxChars);
}

/** Asks the model for a summary. Returns undefined if it cannot give one. */
export async function modelSummary(
  { model, signal, window }: ModelContext,
  entries: HistoryEntry[],
  maxChars: number,
): Promise<{ text: string; usage?: Usage } | undefined> {
  const log = clipMiddle(
    entries.map(({ message }) => logLine(message, 800)).join('\n'),
    window.limit * 1.5,
  );
  try {
    const messages: Message[] = [{ role: 'user', text: `${log}\n\n${INSTRUCTIONS}` }];
    const { text, usage } = await model.complete({
      system: 'You write summaries.',
      messages,
      tools: [],
      signal,
      onDelta() {},
    });
    return text.trim() ? { text: clipEnd(text.trim(), maxChars), usage } : undefined;
  } catch (error) {
    signal.throwIfAborted();
    trace('Asking for a summary', error);
    return undefined;
  }
}
