import { z } from 'zod';
import { Problem } from '../util/errors';
import { parseJson } from '../util/text';
import { AGENTS, type OtherAgent } from './agents';

const Fields = z.lazy(() =>
  z
    .object({
      hook_event_name: z.string(),
      session_id: z.string(),
      cwd: z.string(),
      source: z.string(),
      stop_hook_active: z.boolean(),
      // Copilot sends these.
      sessionId: z.string(),
      timestamp: z.unknown(),
      stopReason: z.string(),
      // Cursor sends these.
      conversation_id: z.string(),
      workspace_roots: z.array(z.string()),
      status: z.string(),
      loop_count: z.number(),
    })
    .partial(),
);
type Fields = z.infer<typeof Fields>;

/** What another agent tells its hook, in one form for all of them. */
export interface HookEvent {
  agent: OtherAgent;
  kind: 'start' | 'stop' | 'other';
  session: string;
  dir: string;
  /** Whether a hook has sent the agent back since the user's request. Not every agent says. */
  wasSentBack: boolean | undefined;
}

function kindOf({ hook_event_name: name, source, stopReason, status }: Fields): HookEvent['kind'] {
  // Copilot's own form does not name the event.
  const unnamed = stopReason ? 'stop' : source ? 'sessionstart' : '';
  switch (name?.toLowerCase() ?? unnamed) {
    case 'sessionstart':
      // Claude Code also calls it a start when it has shortened its history.
      return source === 'compact' ? 'other' : 'start';
    case 'stop':
    case 'agentstop':
      // Cursor also stops when the user interrupts it, or its model fails.
      return (status ?? 'completed') === 'completed' ? 'stop' : 'other';
    default:
      return 'other';
  }
}

/** The fields tell the agent, since Copilot and Cursor also run the hooks in Claude Code's file. */
export function parseEvent(text: string): HookEvent {
  // On Windows, Cursor sends a byte order mark, which `trim` removes.
  const fields = Fields.safeParse(parseJson(text.trim())).data;
  const session = fields?.conversation_id ?? fields?.session_id ?? fields?.sessionId;
  if (!fields || !session) {
    throw new Problem(
      "Standard input holds no agent's event. An agent runs this command, after: redline hook install AGENT",
    );
  }
  const { conversation_id, sessionId, timestamp, loop_count, stop_hook_active } = fields;
  // Codex has the same form as Claude Code.
  const name = conversation_id ? 'cursor' : sessionId || timestamp ? 'copilot' : 'claude';
  // Cursor writes a Windows path as /c:/project.
  const root = fields.workspace_roots?.[0]?.replace(/^\/(?=[a-z]:)/i, '');
  return {
    agent: AGENTS[name],
    kind: kindOf(fields),
    session,
    dir: fields.cwd || root || '.',
    wasSentBack: loop_count === undefined ? stop_hook_active : loop_count > 0,
  };
}
