import type { Ending } from '../agent/loop';
import type { Attachment } from '../chat/attachment';
import type { UserMessage } from '../chat/events';
import { type Host, shelfSources } from '../host/host';
import { type PromptOffer, promptOffers, serverOf } from '../host/server-offers';
import { Boundary } from '../policy/boundary';
import { shelvesOf } from '../project/shelf';
import { findSkills } from '../project/skills';
import { Problem } from '../util/errors';
import { FIND_DEFECTS, findDefects } from './defects';
import { MAKE_PLAN } from './plan';
import { editedPlan } from './plan-file';
import type { Session } from './session';

/** The parts of a session that a slash command may use. */
export type SlashTarget = Pick<
  Session,
  'host' | 'chat' | 'activity' | 'send' | 'assign' | 'compact'
>;

export interface SlashCommand {
  name: string;
  description: string;
  /** If the command is only a message, this is the text that it stands for. */
  prompt?: string;
  run(
    session: SlashTarget,
    argument: string,
    attachments: Attachment[],
  ): Promise<Ending | undefined>;
}

const INIT =
  'Explore this project, then write AGENTS.md in its root for a coding agent that is new to it, or improve the one that is there. ' +
  'Under 60 lines: the commands to build, test and lint; the layout; the conventions; the pitfalls. State only what you saw in the files.';

function spoken(name: string, argument: string): string {
  return `/${name} ${argument}`.trim();
}

function messageFor(
  { name, prompt }: Pick<SlashCommand, 'name' | 'prompt'>,
  argument: string,
): Omit<UserMessage, 'attachments'> {
  const filled = prompt?.includes('$ARGUMENTS') && prompt.replaceAll('$ARGUMENTS', () => argument);
  return { text: spoken(name, argument), expanded: filled || `${prompt}\n\n${argument}`.trim() };
}

function promptCommand(name: string, description: string, prompt: string): SlashCommand {
  return {
    name,
    description,
    prompt,
    run: (session, argument, attachments) =>
      session.send({ ...messageFor({ name, prompt }, argument), attachments }),
  };
}

const PLAN: SlashCommand = {
  name: 'plan',
  description: 'Only look, and end with a plan that you can edit',
  async run(session, argument, attachments) {
    session.activity.assertIdle();
    if (!argument && !session.chat.hasBegun)
      throw new Problem('Say what to plan, as in: /plan add a dark theme');
    session.host.setPlanning?.(true, session.chat);
    return session.send({
      ...messageFor({ name: 'plan', prompt: MAKE_PLAN }, argument),
      attachments,
    });
  },
};

const BUILT_IN: SlashCommand[] = [
  promptCommand('init', 'Write an AGENTS.md for this project', INIT),
  {
    name: 'review',
    description: 'Review uncommitted changes; or add "branch", or the name of a base',
    run: async (session, base, attachments) =>
      session.assign(
        { text: spoken('review', base), expanded: FIND_DEFECTS, attachments },
        await findDefects(session.host, base),
      ),
  },
  {
    name: 'compact',
    description: 'Summarise earlier steps to free context',
    run: (session) => session.compact().then(() => undefined),
  },
];

type SlashHost = Pick<Host, 'workspace' | 'userFolder' | 'settings' | 'servers'>;

function serverCommand({ name, description, expand }: PromptOffer): SlashCommand {
  return {
    name,
    description,
    async run(session, argument, attachments) {
      const { text, images } = await expand(argument);
      const shown = images.map((image, index) => ({ label: `Image ${index + 1}`, image }));
      return session.send({
        text: spoken(name, argument),
        expanded: text,
        attachments: [...shown, ...attachments],
      });
    },
  };
}

export async function slashCommands(host: SlashHost): Promise<SlashCommand[]> {
  const [own, prompts] = await Promise.all([ownCommands(host), promptOffers(host)]);
  return [...own, ...prompts.map(serverCommand)];
}

async function ownCommands(host: SlashHost): Promise<SlashCommand[]> {
  const boundary = await Boundary.load(host.workspace, host.settings().trusted);
  const found = await findSkills(await shelvesOf(shelfSources(host, boundary)));
  const skills = found.filter(({ text }) => text);
  return [
    ...BUILT_IN,
    ...skills.map(({ name, description, shelf, path, text }) =>
      promptCommand(name, description, `Follow this skill, from ${shelf.label(path)}:\n\n${text}`),
    ),
    // A project's own /plan takes precedence.
    ...(skills.some(({ name }) => name === PLAN.name) ? [] : [PLAN]),
  ];
}

/** Finds the slash command in the text. Text that only looks like one, such as a path, has none. */
async function commandIn(
  text: string,
  host: SlashHost,
): Promise<[command: SlashCommand | undefined, argument: string]> {
  const [, name, argument = ''] = /^\/([\w.-]+|[^\s:]+:\S+)(?:\s+([\s\S]*))?$/.exec(text) ?? [];
  if (!name) return [undefined, ''];
  const server = await serverOf(host, name);
  const commands = await (server ? slashCommands(host) : ownCommands(host));
  const command = commands.find((candidate) => candidate.name === name);
  if (server && !command) throw new Problem(`There is no prompt /${name}. Type / to see them all.`);
  return [command, argument.trim()];
}

/** Sends what the user typed. */
export async function submit(
  session: SlashTarget,
  text: string,
  chips: Attachment[] = [],
): Promise<Ending | undefined> {
  const [command, argument] = await commandIn(text, session.host);
  const attachments = [...chips, ...(await editedPlan(session.chat))];
  return command
    ? command.run(session, argument, attachments)
    : session.send({ text, attachments });
}

/** Turns what the user typed into the request of a task. */
export async function taskMessage(
  text: string,
  host: Host,
): Promise<Omit<UserMessage, 'attachments'>> {
  const [command, argument] = await commandIn(text, host);
  if (!command) return { text };
  if (command.prompt) return messageFor(command, argument);
  throw new Problem(
    `/${command.name} cannot run in the background or as attempts. Send it in a chat.`,
  );
}
