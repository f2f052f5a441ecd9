import { z } from 'zod';

/** The hook is installed with this limit, which is the most that every agent allows. */
export const HOOK_SECONDS = 600;

export const AgentName = z.enum(['claude', 'codex', 'copilot', 'cursor']);
export type AgentName = z.infer<typeof AgentName>;

/** All that Redline knows of another agent's hooks. */
export interface OtherAgent {
  title: string;
  /** The agent reads its hooks from this file, below the project's root. */
  file: string;
  /** A new file starts with these fields. */
  preamble: object;
  /** These are the agent's names for the start of a session, and for its stop. */
  events: string[];
  /** The agent ends a hook after this long, unless its entry says otherwise. */
  defaultSeconds: number;
  /** The user must still do this before the hook runs. */
  nextStep: string;
  entry(command: string): object;
  sendBack(reason: string): object;
  tell(line: string): object;
}

const block = (reason: string): object => ({ decision: 'block', reason });

const LIKE_CLAUDE = {
  preamble: {},
  events: ['SessionStart', 'Stop'],
  defaultSeconds: HOOK_SECONDS,
  entry: (command: string) => ({ hooks: [{ type: 'command', command, timeout: HOOK_SECONDS }] }),
  sendBack: block,
  tell: (systemMessage: string) => ({ systemMessage }),
};

export const AGENTS: Record<AgentName, OtherAgent> = {
  claude: {
    ...LIKE_CLAUDE,
    title: 'Claude Code',
    // The command names a path of this machine, so it goes in the file that a team does not share.
    file: '.claude/settings.local.json',
    nextStep: 'Start a new session of Claude Code.',
  },
  codex: {
    ...LIKE_CLAUDE,
    title: 'Codex',
    file: '.codex/hooks.json',
    nextStep: 'Start Codex here, and trust the two new hooks when it asks.',
  },
  copilot: {
    title: 'Copilot',
    file: '.github/hooks/redline.json',
    preamble: { version: 1 },
    events: ['sessionStart', 'agentStop'],
    defaultSeconds: 30,
    nextStep: 'Start a new session of Copilot, and trust this folder.',
    entry: (command) => ({
      type: 'command',
      bash: command,
      powershell: command,
      timeoutSec: HOOK_SECONDS,
    }),
    sendBack: block,
    tell: (message) => ({ type: 'progress', message }),
  },
  cursor: {
    title: 'Cursor',
    file: '.cursor/hooks.json',
    preamble: { version: 1 },
    events: ['sessionStart', 'stop'],
    defaultSeconds: 30,
    nextStep:
      "Start a new chat in Cursor. Redline's line is in the Hooks channel of its Output view.",
    entry: (command) => ({ command, timeout: HOOK_SECONDS }),
    sendBack: (reason) => ({ followup_message: reason }),
    // Cursor's answer has no field for the user.
    tell: () => ({}),
  },
};

/** The agents write to these files themselves, as when the user allows a command for good. */
export const AGENT_FILES: string[] = [
  '.claude/settings.json',
  ...Object.values(AGENTS).map(({ file }) => file),
];

const OWN_COMMAND = /^(redline|node .+\bredline\.cjs['"]?) hook( [^;&|]*)?$/;

const EntryCommands = z.lazy(() =>
  z.object({ command: z.string(), bash: z.string(), hooks: z.array(z.unknown()) }).partial(),
);

/** Whether a hook's entry runs `redline hook` and nothing else. A user's longer command is their own. */
export function isOwnHook(entry: unknown): boolean {
  const { command, bash, hooks = [] } = EntryCommands.safeParse(entry).data ?? {};
  return hooks.length > 0 ? hooks.every(isOwnHook) : OWN_COMMAND.test(command ?? bash ?? '');
}
