import { Budget } from '../agent/budget';
import { delegate } from '../agent/delegate';
import type { Assignment, Turn } from '../agent/turn';
import { titleOf } from '../checks/check';
import type { Place } from '../exec/place';
import { expectsPatches } from '../model/family';
import { redacting } from '../model/redacting';
import { Boundary } from '../policy/boundary';
import { Handbook } from '../project/handbook';
import { topEntries } from '../project/top-entries';
import { builtInsBeside } from '../tools/all';
import { applyPatch } from '../tools/apply-patch';
import { Files } from '../tools/files';
import { knowledgeIn } from '../tools/knowledge';
import { AgentCommands } from './commands';
import { reportDrafted } from './edit-report';
import { type Host, type Settings, shelfSources } from './host';
import { gateFor } from './requested';
import type { Session } from './session';
import { StepReview } from './step-review';
import { windowFor } from './window';
import { WorkCheck } from './work-check';

function askerOf({ approver, settings }: Host, signal: AbortSignal): Turn['ask'] {
  const ask = settings().answers === 'person' ? approver.ask?.bind(approver) : undefined;
  return ask && ((question) => ask(question, signal));
}

/** Gathers what the loop needs. The review mode holds for the turn; other settings apply at once. */
export async function prepareTurn(
  session: Session,
  assignment: Assignment | undefined,
  signal: AbortSignal,
): Promise<Turn> {
  const { host, chat, edits, draft, places, changeset, evidence, inbox } = session;
  const settings = (): Settings =>
    assignment?.readOnly ? { ...host.settings(), mode: 'read-only' } : host.settings();
  const boundary = await Boundary.load(host.workspace, settings().trusted);
  const model = redacting(await host.model());
  const window = await windowFor(session, model, signal);

  session.entries ??= await topEntries(host.workspace, boundary);
  await draft.load();
  const drafting = settings().reviewMode === 'draft' || draft.exists;
  const place = (): Promise<Place> => places.get(drafting ? 'draft' : 'real', boundary);
  const gate = gateFor(session, boundary, {
    policy: settings,
    place,
    // A draft's commands see unsaved buffers.
    unsaved: () => (drafting ? [] : host.workspace.unsaved()),
  });
  const steps = new StepReview(session, gate, signal);
  const work = new WorkCheck(session);
  const builtIns = builtInsBeside(host.tools ?? []);

  const turn: Turn = {
    workspace: host.workspace,
    language: host.language,
    chat,
    signal,
    policy: settings,
    gate,
    model,
    window,
    cacheKey: chat.id,
    drafting,
    patches: expectsPatches(model.name) && builtIns.includes(applyPatch),
    inbox,
    budget: new Budget(settings()),
    files: new Files(changeset, boundary, knowledgeIn(chat)),
    scratchpad: session.scratchpad,
    commands: new AgentCommands(session, place, drafting, boundary),
    checks: (await evidence.named()).map(titleOf),
    beforeActing: () => evidence.noteStart(),
    sendsWorkBack: () => work.sendsBack(turn),
    entries: session.entries,
    handbook: await Handbook.load(shelfSources(host, boundary), window.size),
    tools: [...builtIns, ...(assignment?.tools ?? []), ...(host.tools ?? [])],
    toolbox: session.toolbox,
    delegate: (id, question) => delegate(turn, id, question),
    ask: askerOf(host, signal),
    isDone: (results) => assignment?.isDone?.(results, chat) ?? false,
    reviewHeld: () => steps.reviewHeld(),
    async propose(id, changes) {
      if (!drafting) return steps.propose(id, changes);
      const review = await edits.propose(id, changes, true);
      await draft.save();
      return { outcome: 'drafted', report: reportDrafted(review) };
    },
  };
  return turn;
}
