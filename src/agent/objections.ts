import type { Reply } from '../model/model';
import type { Turn } from './turn';

/** A sign that a reply without calls is not the end of the work. */
export interface AnswerObjection {
  applies(reply: Reply, turn: Pick<Turn, 'chat' | 'toolset'>): boolean;
  forModel: string;
  /** This tells the user why the model goes on. */
  forUser: string;
  /** The user sees this warning if the model insists and its answer would mislead. */
  warning?: string;
}

const CALL_AS_TEXT = /"name":\s*"([\w-]+)",\s*"(?:arguments|parameters)"|\b([\w-]+)\(\{/g;
const CLAIMS_AN_EDIT =
  /\bI(?:['’]ve| have)? (?:now )?(?:edited|changed|updated|fixed|added|created|renamed|written)\b/;
const ANNOUNCES_A_STEP =
  /(?:^|[.!] |\n)(?:(?:First|Next|Now),? )?(?:I['’]ll|I will|let me|let['’]s) (?:now |first )?(?:read|check|look|search|run|edit|fix|change|update|add|create|write|start|use)\b[^\n?]*$/i;

const callAsText: AnswerObjection = {
  applies({ text }, turn) {
    const named = [...text.matchAll(CALL_AS_TEXT)].map(([, inJson, inCode]) => inJson ?? inCode);
    return turn.toolset.offered.some(({ name }) => named.includes(name));
  },
  forModel:
    'Nothing ran: your reply shows a tool call as text. If you meant it, make the first call now, as a real tool call. If not, repeat your answer.',
  forUser: 'The model wrote a tool call as text, and is asked to make it.',
  warning: 'The tool call in this answer is only text, and did not run.',
};

const editNotMade: AnswerObjection = {
  applies({ text }, { chat }) {
    const mayHaveChanged = chat.events.some(
      (event) => event.type === 'proposal' || (event.type === 'call' && actsDirectly(event)),
    );
    return !mayHaveChanged && CLAIMS_AN_EDIT.test(text);
  },
  forModel:
    'No file has changed: only a tool call changes one. Make the change now, or correct your answer.',
  forUser: 'The model claims an edit that it has not made, and is asked to make it.',
  warning: 'This answer claims an edit, but the agent has changed no file.',
};

const stepNotTaken: AnswerObjection = {
  // A read-only turn is exempt, since a plan consists of announcements.
  applies: ({ text }, turn) =>
    !turn.toolset.situation.readOnly && ANNOUNCES_A_STEP.test(text.trim()),
  forModel:
    'You announced a step and did not take it. Make the tool call now, or give your final answer.',
  forUser: 'The model announced a step, and is asked to take it.',
};

function actsDirectly({ affects }: { affects: string }): boolean {
  return affects === 'run' || affects === 'external';
}

export const OBJECTIONS: AnswerObjection[] = [callAsText, editNotMade, stepNotTaken];
