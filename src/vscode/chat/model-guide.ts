import * as vscode from 'vscode';
import { type ApiChoice, normaliseBaseUrl } from '../../model/config';
import { ModelError } from '../../model/errors';
import { EDITOR_MODELS, isLoopback, providerAt } from '../../model/providers';
import { messageOf } from '../../util/errors';
import { Listeners } from '../../util/listeners';
import { trace } from '../../util/trace';
import type { ServerView, SetupView, ToHost } from '../../webview/protocol';
import { listEditorModels } from '../host/editor-model';
import type { Models } from '../host/models';
import { type ModelChoice, setting } from '../host/settings';

function normalise(address: string): string {
  return address === EDITOR_MODELS ? address : normaliseBaseUrl(address);
}

/** The pages that lead to a server, a key and a model. */
export class ModelGuide {
  readonly changed = new Listeners();
  /** The user has asked for the guide. Without a model it shows anyway. */
  isOpen = false;
  private server: ServerView | undefined;

  constructor(private readonly models: Models) {}

  get view(): SetupView | undefined {
    const { name, chosen } = this.models;
    if (!this.isOpen && name) return undefined;
    const isInUse = ({ baseUrl, model }: ModelChoice): boolean =>
      model === name && baseUrl === setting('baseUrl');
    return {
      server: this.server,
      inUse: this.server?.baseUrl === this.inUse()?.baseUrl ? name : undefined,
      kept: chosen.kept
        .filter((choice) => !isInUse(choice))
        .map(({ baseUrl, model }) => ({ baseUrl, model })),
      isRemote: vscode.env.remoteName !== undefined,
      isForThisMachine: chosen.isForThisMachine,
    };
  }

  async open(atCurrentServer: boolean): Promise<void> {
    const choice = atCurrentServer ? this.inUse() : undefined;
    if (choice) await this.list(choice.baseUrl, choice.api);
    else this.show(undefined);
  }

  close(): void {
    this.isOpen = false;
    this.server = undefined;
    this.changed.notify();
  }

  /**
   * Lists a server's models. Without a stated API, it uses the one from when the server was last
   * chosen.
   */
  async list(address: string, stated: ApiChoice | undefined): Promise<void> {
    const known = this.models.chosen.kept.find(({ baseUrl }) => baseUrl === address);
    const api = stated ?? known?.api ?? 'auto';
    const asking = { baseUrl: address, api, loading: true };
    this.show(asking);
    let answer: ServerView;
    try {
      const baseUrl = normalise(address);
      answer = { baseUrl, api, models: await this.fetchModels(baseUrl, api) };
    } catch (error) {
      const fault = error instanceof ModelError ? error.kind : undefined;
      const isElsewhere = fault === 'url' && vscode.env.remoteName && isLoopback(address);
      answer = {
        baseUrl: address,
        api,
        error:
          messageOf(error) +
          (isElsewhere ? ' (In this window, localhost is the remote machine.)' : ''),
        needsKey: fault === 'key',
        // Some gateways answer chats but keep no list, so a name can still be typed.
        models: fault && fault !== 'key' ? [] : undefined,
      };
    }
    if (this.server === asking) this.show(answer);
  }

  async choose({ model, keptAt, forThisMachine }: ToHost['chooseModel']): Promise<void> {
    const { server } = this;
    const where = keptAt
      ? { baseUrl: keptAt }
      : server && { baseUrl: normalise(server.baseUrl), api: server.api };
    if (!where) return;
    await this.models.chosen.switchTo({ ...where, model }, this.inUse(), forThisMachine);
    this.close();
  }

  async forget(named: ToHost['forgetModel']): Promise<void> {
    await this.models.chosen.forget(named);
    this.changed.notify();
  }

  async enterKey(): Promise<void> {
    const { server, models } = this;
    const baseUrl = server ? normalise(server.baseUrl) : models.baseUrl;
    const wasEntered = baseUrl !== EDITOR_MODELS && (await models.keys.ask(baseUrl));
    if (wasEntered && server) await this.list(server.baseUrl, server.api);
  }

  /** Returns undefined if there is no model yet, or its base URL is not valid. */
  private inUse(): ModelChoice | undefined {
    const { models } = this;
    try {
      return models.name
        ? { ...models.chosen.inSettings, baseUrl: models.baseUrl, model: models.name }
        : undefined;
    } catch (error) {
      trace('Reading the base URL', error);
      return undefined;
    }
  }

  private async fetchModels(baseUrl: string, api: ApiChoice): Promise<string[]> {
    if (baseUrl === EDITOR_MODELS) return listEditorModels();
    const { keys, chosen } = this.models;
    const { listModels } = await import('../../model/list');
    const apiKey = await keys.for(baseUrl);
    try {
      // OpenRouter lists its models to anyone.
      if (!apiKey && providerAt(baseUrl)?.service)
        throw new ModelError('key', 'This server needs an API key.');
      return await listModels(
        { baseUrl, apiKey, headers: chosen.headersFor(baseUrl, this.inUse()) },
        api,
      );
    } catch (error) {
      const needsKey = !apiKey && error instanceof ModelError && error.kind === 'key';
      if (!needsKey || !(await keys.ask(baseUrl)) || !(await keys.for(baseUrl))) throw error;
      return this.fetchModels(baseUrl, api);
    }
  }

  private show(server: ServerView | undefined): void {
    this.isOpen = true;
    this.server = server;
    this.changed.notify();
  }
}
