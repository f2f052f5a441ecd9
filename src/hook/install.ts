import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { z } from 'zod';
import { workspaceFolder } from '../chat/store';
import { Check } from '../checks/check';
import { quote } from '../exec/shell/quote';
import { Problem } from '../util/errors';
import { findProgram } from '../util/find-program';
import { readStored, writeWhole } from '../util/stored';
import { realLocation } from '../workspace/disk';
import { repositoryOf } from '../workspace/repository';
import { AGENTS, HOOK_SECONDS, type OtherAgent } from './agents';
import { addHook, hasHook, removeHook } from './settings-file';

/** What the user agreed to when installing. It is kept outside the repository, away from the other agent. */
const HookTerms = z.lazy(() =>
  z.object({ version: z.literal(1), checks: z.array(Check), unsandboxed: z.boolean() }),
);
export type HookTerms = z.infer<typeof HookTerms>;

/** A project, and the folder in which Redline keeps its state. */
export interface HookSite {
  root: string;
  home: string;
}

function termsFile({ root, home }: HookSite): string {
  return join(workspaceFolder(home, [{ name: '', dir: root }]), 'hook.json');
}

export function readTerms(site: HookSite): Promise<HookTerms | undefined> {
  return readStored(termsFile(site), HookTerms);
}

/** Gives the place of `root` in the worktree around `dir`, if that is of the same repository. */
export function inWorktreeAt(dir: string, root: string): string {
  const [there, own] = [repositoryOf(realLocation(dir)), repositoryOf(root)];
  return own && there?.commonDir === own.commonDir
    ? join(there.top, relative(own.top, root))
    : root;
}

/** A linked worktree goes by what the user agreed to in the main one. */
export async function termsFor({ root, home }: HookSite): Promise<HookTerms | undefined> {
  const main = inWorktreeAt(dirname(repositoryOf(root)?.commonDir ?? root), root);
  return (await readTerms({ root, home })) ?? readTerms({ root: main, home });
}

/** An agent may be in any folder. The project is the nearest one with a hook, or else the repository. */
export function projectAround(dir: string, home: string): string {
  const start = realLocation(dir);
  const top = repositoryOf(start)?.top ?? start;
  let root = start;
  while (root !== top && !existsSync(termsFile({ root, home }))) root = dirname(root);
  return root;
}

/** Gives the command line that runs the hook with this copy of Redline. */
export function hookCommand(program: string, flags: string[] = []): string {
  if (!findProgram('node'))
    throw new Problem('The hook needs Node.js 20.19 or later on PATH. Install it, and try again.');
  // On Windows the agents use cmd, PowerShell or Git Bash, and only double quotes serve in all three.
  const word = (text: string): string =>
    process.platform === 'win32' && /[\\ ]/.test(text)
      ? `"${text.replaceAll('\\', '/')}"`
      : quote(text);
  return ['node', program, 'hook', '--timeout', String(HOOK_SECONDS), ...flags].map(word).join(' ');
}

export function assertRepository(root: string): void {
  if (!repositoryOf(root))
    throw new Problem(
      `${root} is in no git repository, so the hook could not tell what changed. Run git init.`,
    );
}

/** Returns whether the agent's settings have changed. */
export async function install(
  site: HookSite,
  agent: OtherAgent,
  command: string,
  terms: Omit<HookTerms, 'version'>,
): Promise<boolean> {
  const isChanged = await addHook(site.root, agent, command);
  await writeWhole(
    termsFile(site),
    JSON.stringify(HookTerms.parse({ version: 1, ...terms }), null, 2),
  );
  return isChanged;
}

/** Returns whether there was a hook to remove. What the user agreed to goes with the last one. */
export async function uninstall(site: HookSite, agent: OtherAgent): Promise<boolean> {
  const isChanged = await removeHook(site.root, agent);
  const left = await Promise.all(Object.values(AGENTS).map((other) => hasHook(site.root, other)));
  if (!left.includes(true)) await rm(termsFile(site), { force: true });
  return isChanged;
}
