import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import * as vscode from 'vscode';
import { workspaceFolder } from '../../chat/store';
import type { Check, DefinitionPart } from '../../checks/check';
import { readChosen, storeChosen } from '../../checks/chosen';
import { type FoundChecks, findChecks } from '../../checks/find/find';
import { parseSettings, SETTINGS_NAME } from '../../checks/project-settings';
import { readUnconfirmed, storeUnconfirmed } from '../../checks/unconfirmed';
import type { ChosenChecks } from '../../host/host';
import { Listeners } from '../../util/listeners';
import { type Root, rootDir } from '../../workspace/workspace';

/** The workspace's checks: found in the project, and run only once the user has confirmed them. */
export class WorkspaceChecks {
  readonly changed = new Listeners();
  /** The checks that were found stay on offer until the user has answered. */
  offer: FoundChecks | undefined;
  private readonly file: string;
  private readonly unconfirmedFile: string;
  private readonly serial = pLimit(1);

  constructor(
    home: string,
    private readonly roots: Root[],
  ) {
    this.file = join(workspaceFolder(home, roots), 'checks.json');
    this.unconfirmedFile = join(workspaceFolder(home, roots), 'unconfirmed.json');
  }

  /** Reads the chosen checks each time, since another window may have changed them. */
  stored(): Promise<Check[] | undefined> {
    return readChosen(this.file);
  }

  readonly chosen = async (): Promise<ChosenChecks> => {
    const checks = ((await this.stored()) ?? []).map((check) => ({ ...check, approved: true }));
    const unconfirmed = await this.serial(() => readUnconfirmed(this.unconfirmedFile));
    return { checks, areWanted: checks.length > 0, notices: [], unconfirmed };
  };

  readonly keepUnconfirmed = (parts: DefinitionPart[]): Promise<void> =>
    this.updateUnconfirmed((known) => [...known, ...parts]);

  confirm(parts: DefinitionPart[]): Promise<void> {
    const hashes = new Set(parts.map(({ hash }) => hash));
    return this.updateUnconfirmed((known) => known.filter(({ hash }) => !hashes.has(hash)));
  }

  private updateUnconfirmed(update: (known: DefinitionPart[]) => DefinitionPart[]): Promise<void> {
    const file = this.unconfirmedFile;
    return this.serial(async () => storeUnconfirmed(file, update(await readUnconfirmed(file))));
  }

  async find(): Promise<FoundChecks> {
    const dir = rootDir({ roots: this.roots });
    const project = await readFile(join(dir, SETTINGS_NAME), 'utf8')
      .then(parseSettings)
      .catch(() => undefined);
    return findChecks(dir, project?.checks);
  }

  async updateOffer(): Promise<void> {
    const isOpen = vscode.workspace.isTrusted && this.roots[0]?.dir && !(await this.stored());
    const found = isOpen ? await this.find() : undefined;
    const hasAny = found && found.checks.length + found.leftOut.length > 0;
    this.offer = hasAny && !(await this.stored()) ? found : undefined;
    this.changed.notify();
  }

  async choose(checks: Check[]): Promise<void> {
    await storeChosen(this.file, checks);
    await this.updateOffer();
  }
}
