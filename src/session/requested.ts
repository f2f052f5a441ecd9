import { CHECK_TOOL } from '../chat/events';
import type { Content, Place } from '../exec/place';
import { type Finished, MAX_OUTPUT_BYTES, type RunRequest } from '../exec/run';
import { detectShell } from '../exec/shell/shell';
import type { Boundary } from '../policy/boundary';
import { Gate, type GateContext } from '../policy/gate';
import { describeExit } from '../tools/job-report';
import { Scratchpad } from '../tools/scratchpad';
import { Denied, messageOf } from '../util/errors';
import { newId } from '../util/hash';
import { removeTree } from '../util/remove-tree';
import { joinLines } from '../util/text';
import { traced } from '../util/trace';
import { runCovered } from './command-changes';
import type { Session } from './session';

export function gateFor(
  { host, chat, places, scratchpad }: Session,
  boundary: Boundary,
  context: Pick<GateContext, 'place' | 'policy' | 'unsaved'>,
): Gate {
  return new Gate({
    ...context,
    chat,
    approver: host.approver,
    shell: detectShell(),
    isSecret: boundary.namesHidden,
    disk: {
      roots: host.workspace.roots.flatMap((root) => root.dir ?? []),
      scratchpad: scratchpad.dir,
      hides: boundary.hidesOnDisk,
      findHidden: () => places.findHidden('now'),
      findHiddenInGit: places.findHiddenInGit,
      holdsCredentials: places.secrets.holdsCredentials,
    },
    scriptsIn: (command) => scratchpad.filesNamedIn(command),
    allowInWorkspace: host.allowInWorkspace,
  });
}

export interface Requested
  extends Omit<RunRequest, 'network' | 'maxOutputBytes' | 'onTail' | 'onProgress'> {
  title: string;
  /** Asking for it was the approval to run it. */
  approved: boolean;
  place: Place;
  content: Content;
  boundary: Boundary;
}

/** Runs a command that the user asked for, once the gate has admitted it. */
export async function runAdmitted(
  session: Session,
  id: string,
  request: Omit<Requested, 'title'>,
): Promise<Finished> {
  const { chat, host } = session;
  const { text, approved, place, content, isCheck, signal } = request;
  const gate = gateFor(session, request.boundary, {
    place: async () => place,
    policy: () => host.settings(),
    unsaved: () => [],
  });
  const command = { text, network: false, folder: request.folder };
  const tool = isCheck ? CHECK_TOOL : 'execute_command';
  const { network, onlyLooks } = await gate.admit(
    { id, tool, affects: 'run', subject: text, command, approved },
    signal,
  );
  // A check that the agent ran may name $SCRATCH, which must then be neither unset nor the agent's.
  const own = new Scratchpad(`${session.scratchpad.dir}-${id}`);
  try {
    const full = {
      ...request,
      network,
      onlyLooks,
      maxOutputBytes: MAX_OUTPUT_BYTES,
      onTail: (tail: string) => chat.onLive.notify({ type: 'output', id, tail }),
      onProgress: (progress: string) =>
        chat.onLive.notify({ type: 'progress', id, text: progress }),
      scratchpad: own.open(),
    };
    return await runCovered(session, id, { place, content, boundary: request.boundary }, full);
  } finally {
    await removeTree(own.dir).catch(traced('Removing a scratchpad'));
  }
}

/** The same, and shown like one of the agent's. */
export async function runRequested(session: Session, request: Requested): Promise<Finished> {
  const { chat } = session;
  const { title, isCheck, signal } = request;
  const id = newId();
  const [tool, icon] = isCheck ? [CHECK_TOOL, 'beaker'] : ['execute_command', 'terminal'];
  chat.emit({ type: 'call', id, tool, title, icon, affects: 'run' });
  try {
    const finished = await runAdmitted(session, id, request);
    const { run, cause, doubts } = finished;
    const { exitCode } = run;
    chat.emit({ type: 'ran', id, run });
    chat.emit({
      type: 'result',
      id,
      status: cause === 'stopped' ? 'stopped' : exitCode === 0 ? 'ok' : 'failed',
      text: joinLines(describeExit({ cause, exitCode }), ...doubts),
    });
    return finished;
  } catch (error) {
    const status = signal.aborted ? 'stopped' : error instanceof Denied ? 'refused' : 'failed';
    chat.emit({ type: 'result', id, status, text: signal.aborted ? 'Stopped.' : messageOf(error) });
    throw error;
  }
}
