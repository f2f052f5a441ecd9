import type {
  ContentBlock,
  McpServer,
  NewSessionRequest,
  SessionModeState,
  SessionUpdate,
  StopReason,
} from '@agentclientprotocol/sdk';
import { activeEvents } from '../../chat/chat';
import { leftText } from '../../chat/last-steps-text';
import { ChatStore } from '../../chat/store';
import { verdictLine } from '../../checks/verdict-text';
import { protectionOn } from '../../exec/sandbox/protection';
import { type NodeOptions, nodeHost } from '../../library/node-host';
import { BUSY } from '../../session/activity';
import { Session } from '../../session/session';

import { slashCommands, submit } from '../../session/slash';
import { Problem } from '../../util/errors';
import { newId } from '../../util/hash';
import { leaveOutConflicts } from '../draft';
import { restoreMode, setMode } from '../session';
import { PeerApprover } from './approver';
import { messageIn } from './message';
import type { Peer } from './peer';
import { liveUpdates, remark, Updates } from './updates';
import { PeerWorkspace } from './workspace';

const MODES = [
  { id: 'standard', name: 'Standard', description: 'Asks before each edit and command' },
  { id: 'read-only', name: 'Plan', description: 'Only looks' },
  {
    id: 'restricted',
    name: 'Restricted',
    description: 'Commands run in a sandbox, without the network',
  },
];

function serverEntry(server: McpServer): [string, unknown] {
  const values = (pairs: { name: string; value: string }[]): object =>
    Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
  if ('command' in server) return [server.name, { ...server, env: values(server.env) }];
  return [server.name, 'url' in server ? { ...server, headers: values(server.headers) } : server];
}

/** One chat, served to another editor. The protocol calls it a session, and its id is the chat's. */
export class ServedChat {
  private readonly session: Session;
  private readonly workspace: PeerWorkspace;
  private readonly approver: PeerApprover;
  private readonly updates = new Updates();
  private prompting: AbortController | undefined;

  constructor(
    private readonly peer: Peer,
    { cwd, mcpServers }: NewSessionRequest,
    options: NodeOptions,
  ) {
    const workspace = new PeerWorkspace(cwd, options.encoding, peer);
    const approver = new PeerApprover(peer, workspace);
    const clientServers = Object.fromEntries(mcpServers.map(serverEntry));
    const host = nodeHost({ ...options, workspace, approver, clientServers });
    const chat = new ChatStore(host.home, workspace.roots).open(peer.sessionId);
    this.workspace = workspace;
    this.approver = approver;
    this.session = new Session(host, chat);
    restoreMode(this.session, options);
    for (const event of activeEvents(chat.events)) this.tell(this.updates.ofPast(event));
    chat.onEvent.add((event) => this.tell(this.updates.of(event)));
    chat.onLive.add((event) => this.tell(liveUpdates(event)));
  }

  get modes(): SessionModeState {
    return { currentModeId: this.session.host.settings().mode, availableModes: MODES };
  }

  setMode(id: string): void {
    setMode(this.session, id);
  }

  async greet(): Promise<void> {
    const protection = this.session.chat.events.length === 0 && protectionOn();
    if (protection) this.tell(remark(protection));
    const availableCommands = (await slashCommands(this.session.host)).map(
      ({ name, description }) => ({
        name,
        description,
        input: { hint: 'more to say' },
      }),
    );
    this.peer.tell({ sessionUpdate: 'available_commands_update', availableCommands });
  }

  async prompt(blocks: ContentBlock[]): Promise<StopReason> {
    if (this.prompting) throw new Problem(BUSY);
    this.prompting = new AbortController();
    const { signal } = this.prompting;
    const { currentModeId: before } = this.modes;
    try {
      const reason = await this.answer(blocks, signal);
      return signal.aborted ? 'cancelled' : reason;
    } finally {
      this.prompting = undefined;
      const { currentModeId } = this.modes;
      if (currentModeId !== before)
        this.peer.tell({ sessionUpdate: 'current_mode_update', currentModeId });
    }
  }

  async cancel(): Promise<void> {
    this.prompting?.abort();
    await this.session.stop();
  }

  async close(): Promise<void> {
    await this.cancel();
    await Promise.all([this.session.close(), this.session.host.servers?.close()]);
  }

  private tell(updates: SessionUpdate[]): void {
    for (const update of updates) this.peer.tell(update);
  }

  private async answer(blocks: ContentBlock[], signal: AbortSignal): Promise<StopReason> {
    await this.workspace.refresh();
    const { text, attachments } = await messageIn(blocks, this.session, signal);
    if (signal.aborted) return 'cancelled';
    if (!text) throw new Problem('The message is empty.');
    const { outcome = 'finished', message } = (await submit(this.session, text, attachments)) ?? {};
    if (signal.aborted) return 'cancelled';
    if (outcome === 'failed') throw new Problem(message);
    if (message) this.tell(remark(message));
    await this.offerDraft(signal);
    return outcome === 'limit' ? 'max_turn_requests' : 'end_turn';
  }

  private async offerDraft(signal: AbortSignal): Promise<void> {
    const { session, peer } = this;
    const { review } = session.draft;
    if (!review) return;
    const isYolo = session.host.settings().answers === 'yolo';
    // The editor is shown whole files, so the verdict must be theirs, whatever was ticked elsewhere.
    if (!isYolo && review.decisions.flat().includes('rejected')) review.decide('pending');
    leaveOutConflicts(session);
    if (isYolo) review.decideRest('accepted');
    else {
      const toolCallId = `redline.draft.${newId()}`;
      await session.evidence.refresh();
      const title = `Accept the draft? ${verdictLine(session.evidence.verdict)}`;
      peer.tell({ sessionUpdate: 'tool_call', toolCallId, title, kind: 'edit', status: 'pending' });
      const isDecided = await this.approver.reviewDraft(review, toolCallId, signal);
      peer.tell({ sessionUpdate: 'tool_call_update', toolCallId, status: 'completed' });
      if (!isDecided)
        return this.tell(
          remark('The draft is kept, and is offered again after your next message.'),
        );
    }
    if (!(await session.draftWork.settle(undefined, isYolo ? 'yolo' : 'user'))) return;
    const { lastSteps } = session.chat.ledger;
    for (const step of lastSteps) this.tell(remark(leftText(step)));
    if (lastSteps.length > 0) await session.draftWork.takeLastSteps([]);
  }
}
