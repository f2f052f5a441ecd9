import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { titleOf } from '../checks/check';
import { namesOf, reachesOut } from '../exec/grants';
import { findSandbox } from '../exec/sandbox/probe';
import { AGENTS, type OtherAgent } from '../hook/agents';
import { assertRepository, type HookSite, hookCommand, install, uninstall } from '../hook/install';
import { hasHook } from '../hook/settings-file';
import { Allowances } from '../host/allowances';
import { packageRoot } from '../util/assets';
import { Problem } from '../util/errors';
import { removeTree } from '../util/remove-tree';
import { joinLines } from '../util/text';
import { rootDir } from '../workspace/workspace';
import type { OpenChat } from './chat/open-chat';
import { askToRunUnsandboxed } from './host/unsandboxed';

/** Each update of an extension moves its folder, so the hook runs a copy that stays where it is. */
async function copyProgram(folder: string): Promise<void> {
  await removeTree(folder);
  for (const name of ['package.json', 'dist'])
    await cp(join(packageRoot, name), join(folder, name), { recursive: true });
}

async function add({ host, session }: OpenChat, site: HookSite, agent: OtherAgent): Promise<void> {
  assertRepository(site.root);
  const folder = join(site.home, 'hook-program');
  const command = hookCommand(join(folder, 'dist', 'redline.cjs'), ['--home', site.home]);
  const chosen = await host.workspaceChecks.stored();
  const checks = chosen?.length ? chosen : (await host.workspaceChecks.find()).checks;
  if (checks.length === 0)
    throw new Problem('No check was found. Run Redline: Choose Checks first.');
  const [grants, { sandbox }] = [
    await new Allowances(session.host).grants(),
    await findSandbox(site.home),
  ];
  const detail = joinLines(
    `Whenever ${agent.title} stops after a change, Redline runs:`,
    ...checks.map(titleOf),
    namesOf(grants).length > 0 && `The checks may use: ${namesOf(grants).join(', ')}`,
    !sandbox && "There is no sandbox here, so the checks run the agent's code with your rights.",
  );
  const question = `Add Redline's hook to ${agent.file}?`;
  if (!(await vscode.window.showInformationMessage(question, { modal: true, detail }, 'Add')))
    return;
  const needsConsent = !sandbox || reachesOut(grants);
  const unsandboxed =
    needsConsent && (await askToRunUnsandboxed(new AbortController().signal, Boolean(sandbox)));
  await copyProgram(folder);
  await install(site, agent, command, { checks, unsandboxed });
  vscode.window.showInformationMessage(`The hook is in ${agent.file}. ${agent.nextStep}`);
}

/** Adds the hook to another agent's settings, or takes it out. */
export async function editAgentHook(open: OpenChat): Promise<void> {
  if (!vscode.workspace.isTrusted)
    throw new Problem('Checks do not run in an untrusted workspace.');
  const site = { root: rootDir(open.host.workspace), home: open.host.home };
  const items: (vscode.QuickPickItem & { agent: OtherAgent; removes?: boolean })[] = [];
  for (const agent of Object.values(AGENTS)) {
    const isThere = await hasHook(site.root, agent);
    items.push({
      label: `${isThere ? 'Update for' : 'Add to'} ${agent.title}`,
      description: agent.file,
      agent,
    });
    if (isThere)
      items.push({
        label: `Remove from ${agent.title}`,
        description: agent.file,
        agent,
        removes: true,
      });
  }
  const picked = await vscode.window.showQuickPick(items, {
    title: "Prove another agent's work whenever it stops",
  });
  if (!picked?.removes) return picked && add(open, site, picked.agent);
  await uninstall(site, picked.agent);
  vscode.window.showInformationMessage(`Removed the hook from ${picked.agent.file}.`);
}
