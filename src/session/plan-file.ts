import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { answerIn } from '../chat/answer';
import type { Attachment } from '../chat/attachment';
import { activeEvents, type Chat } from '../chat/chat';
import type { ChatEvent } from '../chat/events';
import { decode } from '../text/encoding';
import { mergeText } from '../text/merge';
import { ifMissing, Problem } from '../util/errors';
import { newId } from '../util/hash';
import { writeWhole } from '../util/stored';

export const PLAN_NAME = 'Plan.md';
const EDITED = `${PLAN_NAME} (edited by the user)`;
const HEADING = /^(#+ |\*\*).{0,40}\bplan\b|^\W*plan\W*$|^plan:/im;

function planAt(events: ChatEvent[], end: number): string {
  return `${answerIn(events.filter(({ seq }) => seq < end)).trim()}\n`;
}

/** Any numbered answer can be carried out, but it does not replace one that calls itself a plan. */
export function latestPlan(
  chat: Chat,
): { end: number; text: string; isNamed: boolean; isFollowUp: boolean } | undefined {
  const events = activeEvents(chat.events);
  let latest: ReturnType<typeof latestPlan>;
  let isOpen = false;
  for (const event of events) {
    if (event.type === 'proposal' || event.type === 'mode') isOpen = false;
    if (event.type !== 'end' || !event.offersPlan) continue;
    const text = planAt(events, event.seq);
    const isNamed = HEADING.test(text);
    if (isNamed || !isOpen || !latest?.isNamed)
      latest = { end: event.seq, text, isNamed, isFollowUp: isOpen };
    isOpen = true;
  }
  return latest;
}

/** Gives the chat's one file of a plan, with the text that the model last knew it to have. */
async function storedPlan(
  chat: Chat,
): Promise<{ file: string; end: number; text: string; known: string } | undefined> {
  const folder = join(chat.folder, 'plans');
  const first = Math.max(
    ...((await readdir(folder).catch(ifMissing)) ?? []).map(Number).filter(Number.isInteger),
  );
  const file = join(folder, String(first), PLAN_NAME);
  const bytes = await readFile(file).catch(ifMissing);
  if (!bytes) return undefined;
  const end = chat.events.findLast((event) => event.type === 'plan-written')?.end ?? first;
  const sent = activeEvents(chat.events)
    .flatMap((event) => (event.type === 'user' && event.seq > end ? event.attachments : []))
    .findLast(({ label }) => label === EDITED || label === PLAN_NAME);
  return {
    file,
    end,
    text: decode(bytes)?.text ?? '',
    known: sent?.text ?? planAt(chat.events, end),
  };
}

/** Returns the file of the chat's plan, which the user may edit. A revision keeps what they typed meanwhile. */
export async function planFile(chat: Chat): Promise<string> {
  const [plan, stored] = [latestPlan(chat), await storedPlan(chat)];
  if (!plan) throw new Problem('This chat has no plan yet. Ask for one with /plan.');
  const file = stored?.file ?? join(chat.folder, 'plans', String(plan.end), PLAN_NAME);
  if (!stored) return writeWhole(file, plan.text).then(() => file);
  const isEdited = stored.text !== planAt(chat.events, stored.end);
  if (stored.end === plan.end || (isEdited && !plan.isNamed && plan.isFollowUp)) return file;
  const { text, collided } = mergeText(stored.known, stored.text, plan.text);
  if (collided) {
    const kept = join(chat.folder, 'rewrites', newId(), PLAN_NAME);
    await writeWhole(kept, stored.text);
    chat.tellUser(
      `The revised plan changes lines that you edited meanwhile. Your version is kept in ${kept}`,
    );
  }
  await writeWhole(file, text);
  chat.emit({ type: 'plan-written', end: plan.end });
  return file;
}

/** Gives the plan for the next message, if the user has edited it since the model last saw it. */
export async function editedPlan(chat: Chat): Promise<Attachment[]> {
  const stored = chat.ledger.offersPlan ? await storedPlan(chat) : undefined;
  return stored && stored.text !== stored.known ? [{ label: EDITED, text: stored.text }] : [];
}
