import { Boundary } from '../policy/boundary';
import { Gate } from '../policy/gate';
import { topEntries } from '../project/top-entries';
import { detectShell } from '../shell/shell';
import type { Site } from '../shell/site';
import { BUILT_IN_TOOLS } from '../tools/all';
import { Commands } from '../tools/commands';
import { Files } from '../tools/files';
import { Budget } from './budget';
import { ContextWindow } from './context-window';
import { delegate } from './delegate';
import { reportDrafted } from './edit-report';
import type { Settings } from './host';
import { loadHandbook } from './project-rules';
import type { Session } from './session';
import type { Assignment, Turn } from './turn';

/** Gathers what the loop needs. The review mode holds for the turn; other settings apply at once. */
export async function prepareTurn(
  session: Session,
  assignment: Assignment | undefined,
  signal: AbortSignal,
): Promise<Turn> {
  const { host, chat, edits, draft, sites, changeset, jobs, inbox } = session;
  const settings = (): Settings =>
    assignment?.readOnly ? { ...host.settings(), mode: 'read-only' } : host.settings();
  const boundary = await Boundary.load(host.workspace, settings().trusted);
  const model = await host.model();
  if (session.window?.model !== model.name) session.window = new ContextWindow(model.name);
  const { window } = session;
  window.state(await model.contextWindow(signal), settings().contextWindow);

  session.entries ??= await topEntries(host.workspace, boundary);
  await draft.load();
  const drafting = settings().review === 'draft' || draft.exists;
  const site = (): Promise<Site> =>
    drafting
      ? sites.onDraft({ boundary, content: () => changeset.overDisk() })
      : sites.onRealFiles(boundary);
  const shell = detectShell();
  const gate = new Gate({
    chat,
    reviewer: host.reviewer,
    policy: settings,
    shell,
    site,
    isSecret: boundary.namesHidden,
    // A draft's commands see unsaved buffers.
    unsaved: () => (drafting ? [] : host.workspace.unsaved()),
    allowInWorkspace: host.allowInWorkspace,
  });

  const turn: Turn = {
    host,
    chat,
    signal,
    settings,
    gate,
    model,
    window,
    drafting,
    inbox,
    budget: new Budget(settings()),
    files: new Files(changeset, boundary, chat),
    commands: new Commands(shell, jobs, site),
    entries: session.entries,
    handbook: await loadHandbook(host, boundary, window.size),
    tools: () => [
      ...BUILT_IN_TOOLS,
      ...(assignment?.tools ?? []),
      ...(host.tools ?? []),
      ...(host.servers?.tools ?? []),
    ],
    delegate: (id, question) => delegate(turn, id, question),
    async propose(id, changes) {
      const review = await edits.propose(id, changes, drafting);
      if (!drafting) return edits.reviewNow(review, gate, signal);
      await draft.save();
      return { outcome: 'drafted', report: reportDrafted(review) };
    },
  };
  return turn;
}
