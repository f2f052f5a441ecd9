import * as vscode from 'vscode';
import { SETTINGS_NAME } from '../../checks/project-settings';
import { NO_GRANTS, namesOf } from '../../exec/grants';
import { Allowances } from '../../host/allowances';
import type { Host } from '../../host/host';
import { withoutIcons } from '../report';

/** Lets the user withdraw what they have granted. What they declined is forgotten, so that it is offered again. */
export async function editGrants(host: Host): Promise<void> {
  const allowances = new Allowances(host);
  const { granted, settings } = await allowances.answers();
  const names = [
    ...namesOf(granted),
    ...(Object.values(settings).includes(true) ? [SETTINGS_NAME] : []),
  ];
  const picked = await vscode.window.showQuickPick(
    names.map((name) => ({ name, label: withoutIcons(name), picked: true })),
    {
      title: 'What checks may use in this workspace',
      placeHolder:
        names.length > 0
          ? 'Untick to withdraw'
          : 'Nothing is granted. Choose OK to be asked again about what you declined.',
      canPickMany: true,
    },
  );
  if (!picked) return;
  const isKept = (name: string): boolean => picked.some((item) => item.name === name);
  await allowances.update(() => ({
    granted: {
      share: granted.share.filter(isKept),
      services: granted.services.filter(isKept),
      network: isKept('the network'),
    },
    declined: NO_GRANTS,
    settings: Object.fromEntries(
      Object.entries(settings).filter(([, isApproved]) => isApproved && isKept(SETTINGS_NAME)),
    ),
  }));
}
