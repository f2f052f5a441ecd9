import { existsSync } from 'node:fs';
import { cp, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import type { Place } from '../../exec/place';
import { Jobs } from '../../exec/process/jobs';
import { runCommand } from '../../exec/run';
import { readJsoncFile } from '../../text/jsonc';
import { Problem } from '../../util/errors';
import { removeTree } from '../../util/remove-tree';

const CHECK_SECONDS = 60;

const TaskFile = z.object({
  request: z.string().min(1),
  check: z.string().min(1),
  difficulty: z.int().min(1).default(1),
});

/** A folder with task.json, the project in `repo`, and the check's files in `check`. */
export interface EvalTask extends z.infer<typeof TaskFile> {
  name: string;
  folder: string;
}

export async function readTasks(dir: string): Promise<EvalTask[]> {
  const names = (await readdir(dir).catch(() => []))
    .filter((name) => existsSync(join(dir, name, 'task.json')))
    .sort();
  if (names.length === 0) {
    throw new Problem(`${dir} holds no tasks. Each is a folder with task.json and repo.`);
  }
  return names.map((name) => {
    const folder = join(dir, name);
    const parsed = TaskFile.safeParse(readJsoncFile(join(folder, 'task.json')));
    if (!parsed.success) {
      throw new Problem(`${join(folder, 'task.json')}:\n${z.prettifyError(parsed.error)}`);
    }
    if (!existsSync(join(folder, 'repo'))) throw new Problem(`${folder} has no repo folder.`);
    return { ...parsed.data, name, folder };
  });
}

/** The check's files enter the project only now, as `.check`, in place of anything of that name. */
export async function grade(
  task: EvalTask,
  root: string,
  place: Place,
  outputFolder: string,
  signal: AbortSignal,
): Promise<{ passed: boolean; output: string }> {
  await removeTree(join(root, '.check'));
  if (existsSync(join(task.folder, 'check'))) {
    await cp(join(task.folder, 'check'), join(root, '.check'), { recursive: true });
  }
  const request = {
    text: task.check,
    folder: '',
    network: false,
    isCheck: true,
    seconds: CHECK_SECONDS,
    maxOutputBytes: 1500,
    signal,
    onTail() {},
    onProgress() {},
  };
  const { run } = await runCommand(place, new Map(), request, new Jobs(outputFolder));
  return { passed: run.exitCode === 0, output: run.output };
}
