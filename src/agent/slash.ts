import type { Attachment } from '../chat/attachment';
import { Boundary } from '../policy/boundary';
import { DEFAULT_BASE, gitDiff } from '../project/git-diff';
import { findSkills } from '../project/skills';
import { reportFinding } from '../tools/report-finding';
import { Problem } from '../util/errors';
import { clipEnd, fenced } from '../util/text';
import type { Host } from './host';
import type { Ending } from './loop';
import type { Session } from './session';
import type { Assignment } from './turn';

export interface SlashCommand {
  name: string;
  description: string;
  run(session: Session, argument: string, attachments: Attachment[]): Promise<Ending | undefined>;
}

const INIT =
  'Explore this project, then write AGENTS.md in its root for a coding agent that is new to it, or improve the one that is there. ' +
  'Under 60 lines: the commands to build, test and lint; the layout; the conventions; the pitfalls. State only what you saw in the files.';

const REVIEW =
  'Review the diff that follows. Look for defects, security risks and departures from the project rules; read the code around it where you need to. ' +
  'Call report_finding once for each real problem, and skip matters of taste. Then give a verdict in a sentence or two.';

export class NothingToReview extends Problem {}

async function codeReview(host: Host, base: string): Promise<Assignment> {
  // A repository's own git configuration can run programs.
  if (!host.settings().trusted)
    throw new Problem('Code review runs git, which needs a trusted workspace.');
  const boundary = await Boundary.load(host.workspace, true);
  const uncommitted = base ? '' : await gitDiff(host.workspace, boundary);
  const diff =
    uncommitted ||
    (await gitDiff(host.workspace, boundary, base || DEFAULT_BASE).catch((error) =>
      base ? Promise.reject(error) : '',
    ));
  if (!diff) throw new NothingToReview('There are no changes to review.');
  return {
    readOnly: true,
    tools: [reportFinding],
    brief({ window }) {
      const maxChars = Math.min(200_000, window.size * 1.2);
      const files = [...diff.matchAll(/^(?:\+\+\+ b\/|new file (?!mode))(.*)/gm)].map(
        (match) => match[1],
      );
      const rest =
        diff.length > maxChars
          ? `\nThe diff is cut. Read the rest in these files: ${files.join(', ')}`
          : '';
      return fenced(clipEnd(diff, maxChars), 'diff') + rest;
    },
  };
}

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
        { text: spoken('review', base), expanded: REVIEW, attachments },
        await codeReview(session.host, base),
      ),
  },
  {
    name: 'compact',
    description: 'Summarise earlier steps to free context',
    run: (session) => session.compact().then(() => undefined),
  },
];

export async function slashCommands(host: Host): Promise<SlashCommand[]> {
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
