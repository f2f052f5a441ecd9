import * as z from 'zod';
import type { Boundary } from '../policy/boundary';
import { toLf } from '../text/lines';
import { load } from '../util/lazy/load';
import { oneLine } from '../util/text';
import { traced } from '../util/trace';
import { joinPath } from '../workspace/paths';
import type { Workspace } from '../workspace/workspace';
import { type OnSkipped, readForModel, rootFolders } from './handbook';

export interface Skill {
  name: string;
  description: string;
  path: string;
  body: string;
}

const MAX_SKILLS = 50;
const FrontMatter = z.object({ description: z.string() });

function parseSkill(name: string, path: string, text: string): Skill {
  const [whole = '', header = ''] = /^---\s*\n([\s\S]*?)\n---[ \t]*(\n|$)/.exec(text) ?? [];
  const document = load('yaml').parseDocument(header);
  // People often leave a colon unquoted, which is not YAML.
  const stated =
    document.errors.length > 0
      ? /^description:(.*)/m.exec(header)?.[1]
      : FrontMatter.safeParse(document.toJS()).data?.description;
  const body = text.slice(whole.length).trim();
  return { name, path, body, description: oneLine(stated ?? body, 240) };
}

export async function findSkills(
  workspace: Workspace,
  boundary: Boundary,
  onSkipped: OnSkipped = () => {},
): Promise<Skill[]> {
  const skills: Skill[] = [];
  for (const folder of rootFolders(workspace).map((root) => joinPath(root, '.agents/skills'))) {
    if (!(await workspace.stat(folder))) continue;
    const names = (await workspace.list(folder).catch(traced('Listing skills', []))).map(
      ([name]) => name,
    );
    for (const name of names.sort().slice(0, MAX_SKILLS)) {
      const path = `${folder}/${name}/SKILL.md`;
      const text = await readForModel(workspace, boundary, path, onSkipped);
      if (text) skills.push(parseSkill(name, path, toLf(text)));
    }
  }
  return skills;
}

export function describeSkills(skills: Skill[]): string {
  if (skills.length === 0) return '';
  return [
    'Skills. When one fits the task, read its file first and follow it:',
    ...skills.map(({ path, description }) => `- ${path}: ${description}`),
  ].join('\n');
}
