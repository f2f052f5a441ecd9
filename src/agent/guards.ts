import { planText } from '../chat/plan-text';
import type { Reply, ToolCall } from '../model/model';
import { sha256 } from '../util/hash';
import { clipMiddle, joinLines, parseJson } from '../util/text';
import type { CallResult } from './calls';
import { OBJECTIONS } from './objections';
import { type Turn, toolNamed } from './turn';

const NUDGE_AT_REPEATS = 3;
const PAUSE_AT_REPEATS = 5;
const REMEMBERED_STEPS = 15;
const REMIND_EVERY_STEPS = 20;
// Two runs of a test differ in their timings even when nothing else has changed.
const TIMINGS = /[\d.]+ ?m?s\b|duration_ms:? [\d.]+/g;

/** The same for the same call with the same result, whatever the order of its arguments. */
function repeatKey({ name, arguments: json }: ToolCall, result: string): string {
  const args = Object.entries(parseJson(json) ?? { json }).sort(([a], [b]) => (a < b ? -1 : 1));
  return sha256(JSON.stringify([name, args, result.replace(TIMINGS, '')]));
}

/** Keeps a turn on course. It speaks to the model only by appending notes. */
export class Guards {
  private recent: { keys: Set<string>; madeChange: boolean }[] = [];
  private steps = 0;
  private readonly unraised = new Set(OBJECTIONS);

  constructor(private readonly turn: Turn) {}

  /** Returns why the turn must pause, if it must. */
  afterCalls({ calls }: Reply, results: CallResult[]): string | undefined {
    const keys = calls.map((call, index) => repeatKey(call, results[index]?.text ?? ''));
    const madeChange = calls.some(
      (call, index) =>
        results[index]?.status === 'ok' && toolNamed(this.turn, call.name)?.affects === 'change',
    );
    // After a change, the same check is a new experiment. The same change again is not.
    if (madeChange) this.recent = this.recent.filter((step) => step.madeChange);
    this.recent = [...this.recent, { keys: new Set(keys), madeChange }].slice(-REMEMBERED_STEPS);
    const repeats = Math.min(
      ...keys.map((key) => this.recent.filter((step) => step.keys.has(key)).length),
    );

    if (repeats >= PAUSE_AT_REPEATS) {
      return `Paused: the agent made the same call ${repeats} times with the same result.`;
    }
    if (repeats === NUDGE_AT_REPEATS) {
      this.turn.chat.tellModel(
        'You have made this call three times with the same result. Do something different, or stop and report.',
      );
    }
    if (++this.steps % REMIND_EVERY_STEPS === 0) this.remind();
    return undefined;
  }

  /** True if it has just objected. Each objection is raised once a turn, so the model can insist. */
  holdsBackAnswer(reply: Reply): boolean {
    const drawn = OBJECTIONS.filter(({ applies }) => applies(reply, this.turn));
    const objection = drawn.find((candidate) => this.unraised.has(candidate));
    if (!objection) {
      for (const { warning } of drawn) {
        if (warning) this.turn.chat.tellUser(warning);
      }
      return false;
    }
    this.unraised.delete(objection);
    this.turn.chat.tellUser(objection.forUser);
    this.turn.chat.tellModel(objection.forModel);
    return true;
  }

  private remind(): void {
    const { ledger } = this.turn.chat;
    const request = clipMiddle(ledger.requests.at(-1) ?? '', 600);
    this.turn.chat.tellModel(
      joinLines(
        'Compare your progress with the request, and drop what does not serve it:',
        request,
        planText(ledger.plan),
      ),
    );
  }
}
