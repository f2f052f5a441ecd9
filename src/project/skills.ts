import { posix } from 'node:path';
import { messageOf } from '../util/errors';
import { uniqueBy } from '../util/lists';
import { oneLine } from '../util/text';
import { traced } from '../util/trace';
import { joinPath } from '../workspace/paths';
import { globsIn, parseDocument } from './front-matter';
import type { Condition, RuleFile } from './rule-files';
import { readFrom, type Shelf } from './shelf';

export interface Skill extends RuleFile {
  name: string;
  description: string;
}

const FOLDERS = ['.agents/skills', '.claude/skills'];
const MAX_SKILLS = 50;

async function readSkill(shelf: Shelf, folder: string, path: string): Promise<Skill[]> {
  const isCommand = !path.endsWith('/SKILL.md');
  const name = isCommand ? posix.basename(path, '.md') : (path.split('/').at(-2) ?? '');
  const blank = { shelf, folder, path, name, description: '', text: '' };
  try {
    const saved = await readFrom(shelf, path);
    if (!saved) return [];
    const { fields, body } = parseDocument(saved);
    const description = oneLine(String(fields.description ?? body), 240);
    const condition: Condition =
      isCommand || String(fields['disable-model-invocation']) === 'true'
        ? { when: 'never', why: `it runs only as /${name}.` }
        : { when: 'wanted', description: withPaths(description, globsIn(fields.paths)) };
    return [{ ...blank, text: body, description, condition }];
  } catch (error) {
    return [{ ...blank, condition: { when: 'never', why: messageOf(error), isFault: true } }];
  }
}

function withPaths(description: string, globs: string[]): string {
  return globs.length > 0 ? `${description} (only for ${globs.join(', ')})` : description;
}

async function skillsIn(shelf: Shelf, folder: string, name: string): Promise<Skill[]> {
  const parent = joinPath(folder, name);
  if (!(await shelf.workspace.stat(parent))) return [];
  const entries = await shelf.workspace.list(parent).catch(traced('Listing skills', []));
  const names = entries.flatMap(([entry, kind]) => (kind === 'file' ? [] : entry)).sort();
  const skills = names.map((entry) => readSkill(shelf, folder, `${parent}/${entry}/SKILL.md`));
  return (await Promise.all(skills)).flat();
}

/** A command is a skill in one file, which only the user starts. Folders only sort the commands. */
async function commandsIn(
  shelf: Shelf,
  folder: string,
  parent = joinPath(folder, '.claude/commands'),
): Promise<Skill[]> {
  if (!(await shelf.workspace.stat(parent))) return [];
  const entries = await shelf.workspace.list(parent).catch(traced('Listing commands', []));
  const found = entries
    .sort()
    .map(([name, kind]) =>
      kind === 'folder'
        ? commandsIn(shelf, folder, `${parent}/${name}`)
        : name.endsWith('.md')
          ? readSkill(shelf, folder, `${parent}/${name}`)
          : [],
    );
  return (await Promise.all(found)).flat();
}

/** If two skills have the same name, the nearer one counts. */
export async function findSkills(shelves: Shelf[]): Promise<Skill[]> {
  const found = await Promise.all(
    shelves
      .toReversed()
      .flatMap((shelf) =>
        shelf.folders.flatMap((folder) => [
          ...FOLDERS.map((name) => skillsIn(shelf, folder, name)),
          commandsIn(shelf, folder),
        ]),
      ),
  );
  return uniqueBy(found.flat(), ({ name }) => name).map((skill, index) => {
    const only = `It runs only as /${skill.name}.`;
    const why =
      skill.shelf.kind !== 'workspace'
        ? `the agent cannot read outside the workspace. ${only}`
        : index >= MAX_SKILLS && `the model is told of ${MAX_SKILLS} skills. ${only}`;
    return why && skill.condition.when === 'wanted'
      ? { ...skill, condition: { when: 'never', why } }
      : skill;
  });
}
