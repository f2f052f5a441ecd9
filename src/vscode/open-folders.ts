import pLimit from 'p-limit';
import * as vscode from 'vscode';
import { earlierRootSets, recordRoots } from '../chat/root-sets';
import { type ChatInfo, workspaceFolder } from '../chat/store';
import { Listeners } from '../util/listeners';
import { traced } from '../util/trace';
import { Chats } from './chat/chats';
import { EditorHost, homeOf } from './host/editor-host';
import { EditorWorkspace } from './host/editor-workspace';
import type { Models } from './host/models';
import { BackgroundTasks } from './tasks/tasks';

/**
 * Holds what belongs to the window's folders. A chat's paths are named by the folders that it began
 * with, so it keeps those, and is available whenever all of them are open.
 */
export class OpenFolders {
  readonly changed = new Listeners();
  readonly chats: Chats;
  readonly tasks: BackgroundTasks;
  /** New chats use this host, which has all the folders. */
  host: EditorHost;
  /** `host` comes first, followed by a host for each earlier set of these folders. */
  hosts: EditorHost[] = [];
  private readonly serial = pLimit(1);

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly models: Models,
  ) {
    this.host = this.hostOf(new EditorWorkspace());
    this.hosts = [this.host];
    this.chats = new Chats(this, context.workspaceState, (id) =>
      this.tasks.all.some(
        (task) => task.id === id && (task.state === 'queued' || task.state === 'running'),
      ),
    );
    this.tasks = new BackgroundTasks(this.chats);
    for (const source of [this.chats, this.tasks]) source.changed.add(() => this.changed.notify());
  }

  /** Lists the chats of all hosts, newest first. */
  async storedChats(): Promise<ChatInfo[]> {
    const lists = await Promise.all(this.hosts.map(({ store }) => store.list()));
    return lists.flat().sort((a, b) => b.updatedAt - a.updatedAt);
  }

  hostOfChat(id: string): EditorHost {
    return this.hosts.find(({ store }) => store.holds(id)) ?? this.host;
  }

  /** Reads the window's folders again. Returns the hosts that have lost a folder, for `leave`. */
  update(): Promise<EditorHost[]> {
    return this.serial(async () => {
      const [home, all] = [homeOf(this.context), new EditorWorkspace()];
      await recordRoots(home, all.roots).catch(traced('Recording the folders'));
      const earlier = (await earlierRootSets(home, all.roots)).map(
        (roots) =>
          new EditorWorkspace(
            roots.flatMap(({ uri }) => vscode.workspace.getWorkspaceFolder(uri) ?? []),
          ),
      );
      const before = this.hosts;
      this.host = this.hostOf(all);
      this.hosts = [this.host, ...earlier.map((workspace) => this.hostOf(workspace))];
      return before.filter((host) => !this.hosts.includes(host));
    });
  }

  /** Takes up what was under way when these folders were last open. */
  async resume(): Promise<void> {
    for (const host of this.hosts) await this.tasks.resume(host);
    await this.chats.restore();
  }

  /** Takes up what other windows have done with the same chats and tasks. */
  async lookElsewhere(): Promise<void> {
    for (const open of this.chats.all.values()) open.lookElsewhere();
    await this.tasks.lookElsewhere();
  }

  /** Stops the work of these hosts. What waits for the user still waits when they are back. */
  async leave(hosts: EditorHost[]): Promise<void> {
    await Promise.all(
      hosts.flatMap((host) => [
        this.chats.leave(host),
        this.tasks.leave(host),
        host.servers.close(),
      ]),
    );
  }

  private hostOf(workspace: EditorWorkspace): EditorHost {
    const keyOf = ({ roots }: EditorWorkspace): string => workspaceFolder('', roots);
    const known = this.hosts.find((host) => keyOf(host.workspace) === keyOf(workspace));
    if (known) return known;
    const host = new EditorHost(this.context, this.models, workspace);
    for (const source of [host.workspaceChecks, host.servers]) {
      source.changed.add(() => this.changed.notify());
    }
    return host;
  }
}
