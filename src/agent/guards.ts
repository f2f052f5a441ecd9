import type { Reply } from '../model/model';
import { sha256 } from '../util/hash';
import { clipMiddle, joinLines, parseJson } from '../util/text';
import type { CallResult } from './calls';
import { planText } from './summary';
import { situationOf, type Turn } from './turn';

const NUDGE_AT_REPEATS = 3;
const PAUSE_AT_REPEATS = 5;
const REMEMBERED_STEPS = 15;
const REMIND_EVERY_STEPS = 20;
// Two runs of a test differ in their timings even when nothing else has changed.
const TIMINGS = /[\d.]+ ?m?s\b|duration_ms:? [\d.]+/g;

/** A model that repeats itself does not always name its arguments in the same order. */
function inFixedOrder(json: string): string {
  return JSON.stringify(
    Object.entries(parseJson(json) ?? { json }).sort(([a], [b]) => a.localeCompare(b)),
  );
}

/** Keeps a turn on course. It speaks to the model only by appending notes. */
export class Guards {
  private recent: { keys: Set<string>; madeChange: boolean }[] = [];
  private steps = 0;
  private hasAskedToVerify = false;

  constructor(private readonly turn: Turn) {}

  /** Returns why the turn must pause, if it must. */
  afterCalls({ calls }: Reply, results: CallResult[]): string | undefined {
    const keys = calls.map((call, index) =>
      sha256(
        `${call.name} ${inFixedOrder(call.arguments)} ${results[index]?.text.replace(TIMINGS, '')}`,
      ),
    );
    const changes = calls.filter(
      (call) => this.turn.tools().find(({ name }) => name === call.name)?.affects === 'change',
    );
    const madeChange = changes.some((call) => results[calls.indexOf(call)]?.status === 'ok');
    // After a change, the same check is a new experiment. The same change again is not.
    if (madeChange) this.recent = this.recent.filter((step) => step.madeChange);
    this.recent = [...this.recent, { keys: new Set(keys), madeChange }].slice(-REMEMBERED_STEPS);
    const repeats = Math.min(
      ...keys.map((key) => this.recent.filter((step) => step.keys.has(key)).length),
    );

    if (repeats >= PAUSE_AT_REPEATS)
      return `Paused: the agent made the same call ${repeats} times with the same result.`;
    if (repeats === NUDGE_AT_REPEATS) {
      this.note(
        'You have made this call three times with the same result. Do something different, or stop and report.',
      );
    }
    if (++this.steps % REMIND_EVERY_STEPS === 0) this.remind();
    return undefined;
  }

  /** Asks once for unchecked edits to be checked. True if it has just asked. */
  holdsBackAnswer(): boolean {
    const { chat, gate, drafting } = this.turn;
    const { hasShell, readOnly } = situationOf(this.turn);
    const mayRun = hasShell && !readOnly && (gate.mayRunCommands || drafting);
    if (this.hasAskedToVerify || !mayRun || chat.ledger.turn.verification !== 'unchecked')
      return false;
    this.hasAskedToVerify = true;
    this.note(
      'No command has checked your last edit. Run the tests or the code now, or say why no check is needed.',
    );
    return true;
  }

  private remind(): void {
    const { ledger } = this.turn.chat;
    const request = clipMiddle(ledger.requests.at(-1) ?? '', 600);
    this.note(
      joinLines(
        'Compare your progress with the request, and drop what does not serve it:',
        request,
        planText(ledger),
      ),
    );
  }

  private note(text: string): void {
    this.turn.chat.emit({ type: 'note', text });
  }
}
