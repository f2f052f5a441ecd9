import { join } from 'node:path';
import * as z from 'zod';
import { load } from '../../util/lazy/load';
import { uniqueBy } from '../../util/lists';
import { traced } from '../../util/trace';
import { relativeInside } from '../../workspace/paths';
import { type CheckKind, keyOf } from '../check';
import { CommandLine } from '../command-line';
import { isCheck } from '../roles';
import type { ProjectFolder } from './folder';

const FOLDER = '.github/workflows';

const Workflow = z.lazy(() => {
  const where = { 'working-directory': z.string().optional() };
  const defaults = z.object({ run: z.object(where).optional() }).optional();
  const step = z.object({ ...where, run: z.string().optional().catch(undefined) });
  const job = z.object({ defaults, steps: z.array(step).default([]) });
  return z.object({ defaults, jobs: z.record(z.string(), job) });
});

export interface CiCheck {
  kind: CheckKind;
  command: string;
  /** The folder is relative to the first root. */
  folder: string;
}

/** What a project's continuous integration runs. */
export interface Ci {
  checks: CiCheck[];
  /** Whether the workflows, or the tools that they hand over to, name a word. Without any, all count. */
  names(word: string): boolean;
}

function checksIn(text: string, top: string, dir: string): CiCheck[] {
  const workflow = Workflow.parse(load('yaml').parse(text));
  return Object.values(workflow.jobs).flatMap(({ defaults = workflow.defaults, steps }) =>
    steps.flatMap(({ run = '', ...own }) => {
      const start = own['working-directory'] ?? defaults?.run?.['working-directory'] ?? '';
      // What the workflow fills in is not known here, just as a variable is not.
      const line = new CommandLine(run.replace(/\$\{\{.*?\}\}/g, '$$CI'));
      return line.checks.flatMap((step) => {
        const [kind, inTop] = [line.roleOf(step), line.folderOf(step, start, [top])];
        const folder = inTop === undefined ? undefined : relativeInside(dir, join(top, inTop));
        const isKnown = isCheck(kind) && folder !== undefined && !step.text.includes('$');
        return isKnown ? { kind, command: step.text, folder } : [];
      });
    }),
  );
}

export function ciOf(root: ProjectFolder): Ci {
  const top = root.upwards.find((folder) => folder.has(FOLDER)) ?? root;
  const names = top.names(FOLDER).filter((name) => /\.ya?ml$/.test(name));
  const texts = names.map((name) => top.text(`${FOLDER}/${name}`) ?? '');
  const checks = texts.flatMap((text) => {
    try {
      return checksIn(text, top.dir, root.dir);
    } catch (error) {
      return traced('Reading a workflow', [])(error);
    }
  });
  const others = ['.pre-commit-config.yaml', 'tox.ini', 'noxfile.py', 'Makefile'];
  const all = [...texts, ...others.map((name) => top.text(name))].join('\n');
  return {
    checks: uniqueBy(checks, keyOf),
    names: (word) => texts.length === 0 || new RegExp(`\\b${word}\\b`).test(all),
  };
}
