import { planText } from '../chat/plan-text';
import { callKey, type Reply, type ToolCall } from '../model/model';
import { sha256 } from '../util/hash';
import { clipMiddle, joinLines } from '../util/text';
import { OBJECTIONS } from './objections';
import { raiseAfterReasoning } from './output-limit';
import type { CallResult, ModelContext } from './turn';

const NUDGE_AT_REPEATS = 3;
const PAUSE_AT_REPEATS = 5;
const REMEMBERED_STEPS = 15;
const REMIND_EVERY_STEPS = 20;
const PAUSE_AT_NON_ANSWERS = 5;
const GO_ON = 'The output limit cut your reply short. Go on from where it ended, in smaller parts.';
const THINK_LESS = 'Your reasoning took the whole output limit. Think briefly, then act.';
const CALL_IT =
  'Nothing ran: your tool call arrived as text. Make it again as a real tool call, with nothing else on its line.';
const ONE_MISSED = 'One of your tool calls arrived as text, and did not run. Make it again.';
const ALWAYS_CUT = `Paused: ${PAUSE_AT_NON_ANSWERS} replies in a row were cut short. Raise the output limit or the context window, or lower the reasoning effort.`;
// Two runs of a test differ in their timings even when nothing else has changed.
const TIMINGS = /(?<![\d.])[\d.]+ ?m?s\b|duration_ms:? [\d.]+/g;

function repeatKey(call: ToolCall, result: string): string {
  return sha256(callKey(call) + result.replace(TIMINGS, ''));
}

/** Keeps a turn on course. It speaks to the model only by appending notes. */
export class Guards {
  private recent: { keys: Set<string>; madeChange: boolean }[] = [];
  private steps = 0;
  private nonAnswers = 0;
  private readonly unraised = new Set(OBJECTIONS);

  constructor(private readonly context: Pick<ModelContext, 'chat' | 'window' | 'toolset'>) {}

  /** Returns why the turn must pause, if it must. */
  afterCalls(reply: Reply, results: CallResult[]): string | undefined {
    const { calls } = reply;
    this.nonAnswers = reply.cut ? this.nonAnswers + 1 : 0;
    if (this.nonAnswers >= PAUSE_AT_NON_ANSWERS) return ALWAYS_CUT;
    if (reply.cut) raiseAfterReasoning(this.context, reply);
    if (reply.hasStrayCall) this.context.chat.tellModel(ONE_MISSED);
    const keys = calls.map((call, index) => repeatKey(call, results[index]?.text ?? ''));
    const madeChange = calls.some(
      (call, index) =>
        results[index]?.status === 'ok' &&
        this.context.toolset.named(call.name)?.affects === 'change',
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
      this.context.chat.tellModel(
        'You have made this call three times with the same result. Do something different, or stop and report.',
      );
    }
    if (++this.steps % REMIND_EVERY_STEPS === 0) this.remind();
    return undefined;
  }

  /**
   * Handles a reply that was cut, or holds a stray call. Returns why the turn must pause, if it
   * must.
   */
  afterNoAnswer(reply: Reply): string | undefined {
    const { chat } = this.context;
    if (++this.nonAnswers >= PAUSE_AT_NON_ANSWERS) {
      return reply.cut
        ? ALWAYS_CUT
        : 'Paused: the model keeps writing its tool calls as text. Turn on tool parsing at the server, or set the tool protocol to text.';
    }
    if (!reply.cut) {
      chat.tellUser('The model wrote a tool call as text, and is asked to make it.');
      chat.tellModel(CALL_IT);
      return undefined;
    }
    const isRaised = raiseAfterReasoning(this.context, reply);
    if (reply.text.trim()) chat.tellModel(GO_ON);
    else if (!isRaised) chat.tellModel(THINK_LESS);
    return undefined;
  }

  /**
   * Returns true if it raised an objection. Each is raised once a turn, so the model can insist.
   */
  holdsBackAnswer(reply: Reply): boolean {
    this.nonAnswers = 0;
    const drawn = OBJECTIONS.filter(({ applies }) => applies(reply, this.context));
    const objection = drawn.find((candidate) => this.unraised.has(candidate));
    if (!objection) {
      for (const { warning } of drawn) {
        if (warning) this.context.chat.tellUser(warning);
      }
      return false;
    }
    this.unraised.delete(objection);
    this.context.chat.tellUser(objection.forUser);
    this.context.chat.tellModel(objection.forModel);
    return true;
  }

  private remind(): void {
    const { ledger } = this.context.chat;
    const request = clipMiddle(ledger.requests.at(-1) ?? '', 600);
    this.context.chat.tellModel(
      joinLines(
        'Compare your progress with the request, and drop what does not serve it:',
        request,
        planText(ledger.plan),
      ),
    );
  }
}
