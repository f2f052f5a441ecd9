import { basename } from 'node:path';
import type { Word } from '../../exec/shell/script';
import { isHiddenName } from '../../workspace/hidden-names';
import { statAt } from '../../workspace/list-tree';
import type { Ground } from './ground';

export const NO_RULE = 'No rule allows it.';
export const AT_RUN_TIME = 'Its arguments are known only when it runs.';

export function doesMore(argument: string): string {
  return `With ${argument}, it may do more than look.`;
}

export function couldShow(name: string): string {
  return `It could show ${name}, which is hidden from the agent.`;
}

/** Why one of these words names what the agent may not look at. */
export function beyond(words: Word[], ground: Ground): string | undefined {
  for (const word of words.filter(({ text }) => text !== '/dev/null')) {
    const files = ground.filesOf(word);
    if (!files) return word.computed ? AT_RUN_TIME : `${word.text} may lie outside the workspace.`;
    for (const file of files) {
      if (!ground.isOwn(file)) return `${word.text} lies outside the workspace.`;
      const name = basename(word.text);
      const isHiddenLink = !word.isGlob && name !== basename(file) && isHiddenName(name);
      if (isHiddenLink) return couldShow(name);
      // The program would take it for a flag.
      if (word.isGlob && basename(file).startsWith('-')) return doesMore(basename(file));
      if (ground.disk.hides(file, statAt(file)?.isDirectory() ?? false))
        return couldShow(basename(file));
    }
  }
  return undefined;
}
