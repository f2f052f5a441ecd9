import type { Ending } from '../agent/loop';
import type { Attachment } from '../chat/attachment';
import { Boundary } from '../policy/boundary';
import { findSkills } from '../project/skills';
import { FIND_DEFECTS, findDefects } from './defects';
import type { Host } from './host';
import type { Session } from './session';

export interface SlashCommand {
  name: string;
  description: string;
  run(session: Session, argument: string, attachments: Attachment[]): Promise<Ending | undefined>;
}

const INIT =
  'Explore this project, then write AGENTS.md in its root for a coding agent that is new to it, or improve the one that is there. ' +
  'Under 60 lines: the commands to build, test and lint; the layout; the conventions; the pitfalls. State only what you saw in the files.';

function spoken(name: string, argument: string): string {
  return `/${name} ${argument}`.trim();
}

function prompt(name: string, description: string, text: string): SlashCommand {
  return {
    name,
    description,
    run: (session, argument, attachments) =>
      session.send({
        text: spoken(name, argument),
        expanded: `${text}\n\n${argument}`.trim(),
        attachments,
      }),
  };
}

const BUILT_IN: SlashCommand[] = [
  prompt('init', 'Write an AGENTS.md for this project', INIT),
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

export async function slashCommands(
  host: Pick<Host, 'workspace' | 'settings'>,
): Promise<SlashCommand[]> {
  const { workspace } = host;
  const skills = host.settings().trusted
    ? await findSkills(workspace, await Boundary.load(workspace, true))
    : [];
  return [
    ...BUILT_IN,
    ...skills.map(({ name, description, path, body }) =>
      prompt(name, description, `Follow this skill, from ${path}:\n\n${body}`),
    ),
  ];
}

/** Sends what the user typed. Text that only looks like a command, such as a path, goes as it is. */
export async function submit(
  session: Session,
  text: string,
  attachments: Attachment[] = [],
): Promise<Ending | undefined> {
  const [, name, argument = ''] = /^\/([\w.-]+)(?:\s+([\s\S]*))?$/.exec(text) ?? [];
  const command =
    name && (await slashCommands(session.host)).find((candidate) => candidate.name === name);
  return command
    ? command.run(session, argument.trim(), attachments)
    : session.send({ text, attachments });
}
