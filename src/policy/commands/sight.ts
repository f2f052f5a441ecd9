import { basename } from 'node:path';
import type { Word } from '../../exec/shell/script';
import { isHiddenName } from '../../workspace/hidden-names';
import { statAt } from '../../workspace/list-tree';
import type { WorkingDirs } from './working-dirs';

export const NO_RULE = 'No rule allows it.';
export const AT_RUN_TIME = 'Its arguments are known only when it runs.';

export function doesMore(argument: string): string {
  return `With ${argument}, it may do more than look.`;
}

export function couldShow(name: string): string {
  return `It could show ${name}, which is hidden from the agent.`;
}

/** Returns an objection if one of these words names something that the agent may not look at. */
export function beyond(words: Word[], dirs: WorkingDirs): string | undefined {
  for (const word of words.filter(({ text }) => text !== '/dev/null')) {
    const files = dirs.filesOf(word);
    if (!files) return word.computed ? AT_RUN_TIME : `${word.text} may lie outside the workspace.`;
    for (const file of files) {
      if (!dirs.isOwn(file)) return `${word.text} lies outside the workspace.`;
      const name = basename(word.text);
      const isHiddenLink = !word.isGlob && name !== basename(file) && isHiddenName(name);
      if (isHiddenLink) return couldShow(name);
      // The program would take a match that starts with a dash for a flag.
      if (word.isGlob && basename(file).startsWith('-')) return doesMore(basename(file));
      if (dirs.disk.hides(file, statAt(file)?.isDirectory() ?? false))
        return couldShow(basename(file));
    }
  }
  return undefined;
}
