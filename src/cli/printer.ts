import { diffText } from '../changes/diff-text';
import type { Chat } from '../chat/chat';
import type { ChatEvent } from '../chat/events';
import { planText } from '../chat/plan-text';
import { ruleStatusText } from '../chat/rule-status';
import { describeFiles, judgedFiles, needsVerdict } from '../chat/turn-summary';
import { plainOutput } from '../exec/process/output';
import { publishEvents } from '../library/public-events';
import { clipMiddle, inLine, oneLine, someOf } from '../util/text';
import { stderr, stdout } from './terminal';
import { printVerdict } from './verdict';

function printEvent(event: ChatEvent, chat: Chat, printsDiffs: boolean): void {
  if (event.type === 'note' || (event.type === 'reply' && event.cut)) return;
  stdout.endLine();
  switch (event.type) {
    case 'call':
      stderr.line(`● ${oneLine(event.title, 200)}`, 'bold');
      break;
    case 'proposal':
      if (event.calls) break;
      if (printsDiffs || event.drafted) stderr.diff(event.files.map(diffText).join('\n'));
      for (const warning of event.warnings) stderr.line(`Warning: ${inLine(warning)}`, 'yellow');
      break;
    case 'ran':
      if (event.run.output.trim()) {
        const output = clipMiddle(plainOutput(event.run.output).trimEnd(), 2000);
        // What a command prints must not read as a line of Redline's own.
        stderr.line(output.replace(/^/gm, '  '), 'dim');
      }
      break;
    case 'result':
      if (event.status !== 'ok') {
        stderr.line(`  ${oneLine(lastLineOfRun(event.id, event.text, chat), 300)}`, 'yellow');
      }
      break;
    case 'changed':
      if (event.uncovered.length > 0)
        stderr.line(`  What it did to ${someOf(event.uncovered)} cannot be rewound.`, 'yellow');
      if (event.beyondRewind) stderr.line(`  ${event.beyondRewind}`, 'yellow');
      break;
    case 'plan':
      if (event.steps.length > 0) stderr.line(planText(event.steps).replace(/^/gm, '  '), 'dim');
      break;
    case 'rules': {
      const before = chat.events.findLast((one) => one.type === 'rules' && one !== event);
      const known = new Set(before?.type === 'rules' ? before.files.map(ruleStatusText) : []);
      const fresh = event.files.filter((file) => !known.has(ruleStatusText(file)));
      const loaded = fresh.filter((file) => file.isLoaded).map(({ path }) => path);
      const others = fresh.length - loaded.length;
      const rest = others > 0 ? [`${others} not loaded`] : [];
      if (fresh.length > 0) stderr.line(`Rules: ${[...loaded, ...rest].join(', ')}`, 'dim');
      break;
    }
    case 'notice':
      stderr.line(event.text, 'yellow');
      break;
    case 'compaction':
      stderr.line('Context compacted.', 'dim');
      break;
    case 'end': {
      const { turn } = chat.ledger;
      if (event.outcome !== 'finished') stderr.line(event.message ?? 'Stopped.', 'red');
      if (needsVerdict(turn.verdict, judgedFiles(turn))) printVerdict(turn.verdict);
      stderr.line(describeFiles(turn), 'dim');
      break;
    }
  }
}

/** A command's output has been printed already, so only its ending is news. */
function lastLineOfRun(id: string, text: string, chat: Chat): string {
  const previous = chat.events.at(-2);
  const output =
    previous?.type === 'ran' && previous.id === id
      ? plainOutput(previous.run.output).trimEnd()
      : '';
  return text.slice(output.length);
}

/** Replies go to stdout and progress to stderr, so that the answer can be piped. */
export function printChat(chat: Chat, { printsDiffs }: { printsDiffs: boolean }): void {
  chat.onLive.add((event) => {
    if (event.type === 'delta' && event.channel === 'text') stdout.write(event.delta);
    if (event.type === 'progress' && event.text) stderr.line(`  ${event.text}`, 'dim');
  });
  chat.onEvent.add((event) => printEvent(event, chat, printsDiffs));
}

export function printJson(chat: Chat): void {
  publishEvents(chat, (event) => stdout.write(`${JSON.stringify(event)}\n`));
}
