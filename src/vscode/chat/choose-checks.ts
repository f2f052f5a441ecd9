import { statSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { judgedFiles } from '../../chat/turn-summary';
import { Check, checkOf, type DefinitionPart, keyOf } from '../../checks/check';
import { Problem } from '../../util/errors';
import { uniqueBy } from '../../util/lists';
import { relativeInside } from '../../workspace/paths';
import { rootDir } from '../../workspace/workspace';
import { withoutIcons } from '../report';
import type { OpenChat } from './open-chat';

interface CheckItem extends vscode.QuickPickItem {
  /** This is unset on the item that adds a check. */
  check?: Check;
}

const ADD: CheckItem = { label: '$(add) Add a command…', alwaysShow: true };
const EDIT = { iconPath: new vscode.ThemeIcon('edit'), tooltip: 'Edit this check' };

function itemOf(check: Check): CheckItem {
  const description = `${check.folder ? `in ${check.folder}, ` : ''}up to ${check.seconds} s`;
  return { label: withoutIcons(check.command), description, buttons: [EDIT], check };
}

function ask(
  prompt: string,
  value: string,
  fault: (text: string) => string | false,
): Thenable<string | undefined> {
  const validateInput = (text: string): string | undefined => fault(text.trim()) || undefined;
  return vscode.window.showInputBox({
    title: 'Check',
    prompt,
    value,
    validateInput,
    ignoreFocusOut: true,
  });
}

function askCommand(value = ''): Thenable<string | undefined> {
  return ask('The command, as you would type it', value, (text) => !text && 'Give a command.');
}

async function edit(check: Check, dir: string): Promise<Check | undefined> {
  const folderOf = (text: string): string | undefined =>
    statSync(join(dir, text), { throwIfNoEntry: false })?.isDirectory()
      ? relativeInside(dir, join(dir, text))
      : undefined;
  const command = await askCommand(check.command);
  if (command === undefined) return undefined;
  const folder = await ask(
    'The folder that it runs in; empty for the top of the workspace',
    check.folder,
    (text) => folderOf(text) === undefined && 'Give a folder inside the workspace.',
  );
  if (folder === undefined) return undefined;
  const seconds = await ask(
    'Its time limit, in seconds',
    String(check.seconds),
    (text) =>
      !Check.unwrap().shape.seconds.safeParse(Number(text)).success &&
      'Give a number from 1 to 86400.',
  );
  if (seconds === undefined) return undefined;
  return Check.parse({ command, folder: folderOf(folder.trim()), seconds: Number(seconds) });
}

/** Resolves with the ticked items, and with the one to edit if that is why the list closed. */
function pick(
  items: CheckItem[],
  ticked: CheckItem[],
  note: string,
): Promise<{ ticked: CheckItem[]; edits?: CheckItem } | undefined> {
  const picker = vscode.window.createQuickPick<CheckItem>();
  picker.title = 'Checks that Redline runs on a change, without asking';
  picker.placeholder = note || 'Tick the checks to run';
  picker.canSelectMany = true;
  picker.ignoreFocusOut = true;
  picker.items = [...items, ADD];
  picker.selectedItems = ticked;
  return new Promise<{ ticked: CheckItem[]; edits?: CheckItem } | undefined>((resolve) => {
    const close = (edits?: CheckItem): void =>
      resolve({ ticked: picker.selectedItems.filter((item) => item !== ADD), edits });
    picker.onDidAccept(() => close());
    picker.onDidChangeSelection((selected) => selected.includes(ADD) && close(ADD));
    picker.onDidTriggerItemButton(({ item }) => close(item));
    picker.onDidHide(() => resolve(undefined));
    picker.show();
  }).finally(() => picker.dispose());
}

/** Stores the choice, and applies it to work that has just ended. */
export async function useChecks({ host, session }: OpenChat, checks: Check[]): Promise<void> {
  await host.workspaceChecks.choose(checks);
  await session.refresh();
  const hasWork = session.draft.exists || judgedFiles(session.chat.ledger.turn).length > 0;
  const isUnchecked = session.evidence.verdict.checks.some(({ result }) => !result);
  if (hasWork && isUnchecked && !session.activity.isRunning) await session.checkNow();
}

/** Takes the checks' definitions as they are in what the verdict is about. */
export async function confirmChecks(
  { host, session }: OpenChat,
  parts: DefinitionPart[],
): Promise<void> {
  session.chat.emit({ type: 'confirmed', parts });
  await host.workspaceChecks.confirm(parts);
  await session.refresh();
}

export async function dropCheck(
  open: OpenChat,
  dropped: Pick<Check, 'command' | 'folder'>,
): Promise<void> {
  const stored = (await open.host.workspaceChecks.stored()) ?? [];
  await useChecks(
    open,
    stored.filter((check) => keyOf(check) !== keyOf(dropped)),
  );
}

export async function chooseChecks(open: OpenChat): Promise<void> {
  const { workspaceChecks, workspace } = open.host;
  if (!vscode.workspace.isTrusted)
    throw new Problem('Checks do not run in an untrusted workspace.');
  const [stored, found] = [await workspaceChecks.stored(), await workspaceChecks.find()];
  let items = uniqueBy([...(stored ?? []), ...found.checks], keyOf).map(itemOf);
  let ticked = items.slice(0, stored?.length);
  for (;;) {
    const answer = await pick(items, ticked, found.leftOut.join(' '));
    if (!answer) return;
    const { edits } = answer;
    ticked = answer.ticked;
    if (!edits) break;
    const command = edits.check ? undefined : await askCommand();
    const check = edits.check
      ? await edit(edits.check, rootDir(workspace))
      : command && checkOf(command);
    if (!check) continue;
    const item = itemOf(check);
    items = edits.check ? items.with(items.indexOf(edits), item) : [...items, item];
    ticked = [...ticked.filter((other) => other !== edits), item];
  }
  const checks = items.flatMap((item) => (ticked.includes(item) ? (item.check ?? []) : []));
  await useChecks(open, uniqueBy(checks, keyOf));
}
