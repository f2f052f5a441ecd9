import { programName, type Word } from '../exec/shell/script';
import { unwrap } from '../exec/shell/wrappers';

const PACKAGE_MANAGER = /^(npm|pnpm|yarn|bun)$/;
const MANAGER_COMMANDS =
  /^(i|ci|install|add|remove|uninstall|update|ls|list|view|info|why|audit|init|pack|publish|config|pkg|link|x|exec|dlx)$/;
const TAKES_FOLDER = /^(--prefix|-C|--cwd|--dir|--directory)$/;
const TAKES_PACKAGE = /^(-w|--workspace|--filter|-F|workspace)$/;
const ALL_PACKAGES = /^(-ws|--workspaces|-r|--recursive|workspaces|foreach)$/;
const MAY_NOT_RUN = /^(xargs|parallel|find|watch|trap|coproc|setsid)$/;

/** A call of a package.json script, or of a Makefile's targets. */
export interface Recipe {
  file: 'package.json' | 'Makefile';
  /** An empty list means the default target. */
  names: string[];
  /** The folder is relative to where the call is made. */
  folder: string;
  /** Whether the call goes to other packages of the workspace. */
  fansOut: boolean;
}

/** Returns the name and arguments of the program that does the work: `npx jest -i` is `jest -i`. */
export function callOf(words: Word[]): string[] {
  const name = programName(words[0]);
  const texts = words.map(({ text }) => text);
  const moduleAt = /^(python[\d.]*|py|coverage)$/.test(name) ? texts.indexOf('-m') : -1;
  const isOwnOption = texts.slice(1, moduleAt).every((text) => /^(-|run$|dev$|error$)/.test(text));
  if (moduleAt > 0 && isOwnOption) return callOf(words.slice(moduleAt + 1));
  if (/^(c8|nyc)$/.test(name)) {
    const inner = words.findIndex(({ text }, index) => index > 0 && !text.startsWith('-'));
    if (inner > 0) return callOf(words.slice(inner));
  }
  const [inner] = MAY_NOT_RUN.test(name) ? [] : (unwrap({ words })?.commands ?? []);
  return inner ? callOf(inner) : [name, ...texts.slice(1)];
}

export function recipeOf([program = '', ...args]: string[]): Recipe | undefined {
  const isMake = /^g?make$/.test(program);
  if (!isMake && !PACKAGE_MANAGER.test(program)) return undefined;
  const operands: string[] = [];
  let [folder, fansOut] = ['', false];
  for (let index = 0; index < args.length && args[index] !== '--'; index++) {
    const [flag = '', inline] = (args[index] ?? '').split('=');
    const value = (): string => inline ?? args[++index] ?? '';
    if (TAKES_FOLDER.test(flag)) {
      folder = value();
    } else if (isMake) {
      if (/^(-f|--file|-I)$/.test(flag)) value();
      else if (inline === undefined && !/^(-|\d+$)/.test(flag)) operands.push(flag);
    } else if (TAKES_PACKAGE.test(flag) || ALL_PACKAGES.test(flag)) {
      if (TAKES_PACKAGE.test(flag)) value();
      fansOut = true;
    } else if (!flag.startsWith('-')) {
      operands.push(flag);
    }
  }
  if (isMake) return { file: 'Makefile', names: operands, folder, fansOut };

  const [first = '', second] = operands;
  const isBunsOwn = program === 'bun' && first === 'test';
  if (isBunsOwn || MANAGER_COMMANDS.test(first)) return undefined;
  const name = /^run(-script)?$/.test(first) ? second : first.replace(/^(t|tst)$/, 'test');
  return name ? { file: 'package.json', names: [name], folder, fansOut } : undefined;
}
