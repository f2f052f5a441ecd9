import type { Ending } from '../agent/loop';
import type { PlanStep } from '../chat/events';
import { planText } from '../chat/plan-text';
import { MAX_PLAN_STEPS } from '../tools/plan';
import { Problem } from '../util/errors';
import { joinLines, oneLine } from '../util/text';
import { PLAN_NAME } from './plan-file';
import type { Session } from './session';

export const MAKE_PLAN =
  'Plan this change, and do not make it yet. Look at the code first, and ask the user what only they can decide. ' +
  'End with the plan in Markdown, under the heading "Plan": numbered steps that name the files, and then how to check the result.';

const FENCED = /^ {0,3}(```|~~~)[\s\S]*?^ {0,3}\1.*$/gm;
// The first of these forms that occurs in a plan gives its steps.
const STEP_FORMS = [
  /^#+ +(?:Step +)?\d+[.):] +(.+)/gim,
  /^ ?(?:\d+[.)]|[-*] \[[ x]\]) +(.+)/gim,
  /^[-*] +(.+)/gm,
];

function stepsIn(plan: string): PlanStep[] {
  const prose = plan.replace(FENCED, '');
  const found = STEP_FORMS.map((form) => [...prose.matchAll(form)]).find(
    ({ length }) => length > 0,
  );
  const texts = (found ?? []).map(([, text = '']) => oneLine(text.replace(/\*\*|`/g, ''), 120));
  const rest = `The other ${texts.length - MAX_PLAN_STEPS + 1} steps`;
  const kept =
    texts.length > MAX_PLAN_STEPS ? [...texts.slice(0, MAX_PLAN_STEPS - 1), rest] : texts;
  return kept.map((text) => ({ text, status: 'todo' }));
}

/** Starts the work from the plan as the user has left it. */
export function carryOut(
  session: Pick<Session, 'host' | 'chat' | 'activity' | 'send'>,
  plan: string,
): Promise<Ending> {
  const { chat, host } = session;
  if (!plan.trim()) throw new Problem('The plan is empty. Write its steps, or ask for another.');
  if (!host.settings().trusted)
    throw new Problem('Trust this workspace first, so that Redline can change it.');
  session.activity.assertIdle();
  host.setPlanning?.(false, chat);
  const steps = stepsIn(plan);
  chat.emit({ type: 'plan', steps, notes: chat.ledger.notes });
  return session.send({
    text: 'Carry out this plan.',
    expanded: joinLines(
      'Carry out the attached plan. The user may have edited it, so it replaces any earlier version.',
      steps.length > 0 &&
        `The user follows this checklist. Keep it current with the plan tool:\n${planText(steps)}`,
    ),
    attachments: [{ label: PLAN_NAME, text: plan }],
  });
}
