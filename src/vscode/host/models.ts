import * as vscode from 'vscode';
import {
  keyFromEnvironment,
  ModelOptions,
  normaliseBaseUrl,
  resolveBaseUrl,
  resolveModelName,
  type Server,
} from '../../model/config';
import { ModelError } from '../../model/errors';
import type { Model } from '../../model/model';
import { EDITOR_MODELS, PROVIDERS } from '../../model/providers';
import { messageOf } from '../../util/errors';
import { Listeners } from '../../util/listeners';
import { registerSecret } from '../../util/secrets';
import type { SetupView } from '../../webview/protocol';
import { editorModel, listEditorModels } from './editor-model';
import { saveSetting, setting, userSettings } from './settings';

function normalise(address: string): string {
  return address === EDITOR_MODELS ? address : normaliseBaseUrl(address);
}

/** A key belongs to one server, and is never sent to another. */
function secretName(baseUrl: string): string {
  return `key:${new URL(baseUrl).origin}`;
}

/** The chosen model, its key, and the guide that chooses them. */
export class Models {
  readonly changed = new Listeners();
  private guide: SetupView | undefined;
  private connected: { key: string; model: Model } | undefined;

  constructor(private readonly secrets: vscode.SecretStorage) {}

  get name(): string | undefined {
    return resolveModelName(setting('model'));
  }

  get setup(): SetupView | undefined {
    return this.guide ?? (this.name ? undefined : {});
  }

  /** The same value for the same settings, since a model remembers what its server refused. */
  async current(): Promise<Model> {
    const settings = userSettings();
    const name = this.name;
    if (!name) throw new ModelError('model', 'No model is chosen yet.');
    const baseUrl = this.baseUrl();
    if (baseUrl === EDITOR_MODELS) return editorModel(name, settings);
    const config = {
      ...ModelOptions.parse(settings),
      ...(await this.server(baseUrl)),
      model: name,
    };
    const key = JSON.stringify(config);
    if (this.connected?.key !== key) {
      const { connect } = await import('../../model/connect');
      this.connected = { key, model: connect(config) };
    }
    return this.connected.model;
  }

  async openSetup(atCurrentServer: boolean): Promise<void> {
    if (atCurrentServer) await this.listModels(this.baseUrl());
    else this.show({});
  }

  closeSetup(): void {
    this.show(undefined);
  }

  async listModels(address: string): Promise<void> {
    const asking = { baseUrl: address, loading: true };
    this.show(asking);
    let answer: SetupView;
    try {
      const baseUrl = normalise(address);
      answer = { baseUrl, models: await this.fetchModels(baseUrl) };
    } catch (error) {
      // Some gateways answer chats but keep no list, so a name can still be typed.
      answer = {
        baseUrl: address,
        error: messageOf(error),
        models: error instanceof ModelError ? [] : undefined,
      };
    }
    if (this.guide === asking) this.show(answer);
  }

  async choose(model: string): Promise<void> {
    if (this.guide?.baseUrl) await saveSetting('baseUrl', normalise(this.guide.baseUrl));
    await saveSetting('model', model);
    this.closeSetup();
  }

  /** Asked in the editor's own box, so that the key never enters the webview. */
  async enterKey(): Promise<void> {
    const listed = this.guide?.baseUrl;
    const baseUrl = listed ? normalise(listed) : this.baseUrl();
    const wasEntered = baseUrl !== EDITOR_MODELS && (await this.askForKey(baseUrl));
    if (wasEntered && listed) await this.listModels(listed);
  }

  private baseUrl(): string {
    try {
      const stated = setting('baseUrl');
      return stated === EDITOR_MODELS ? stated : resolveBaseUrl(stated);
    } catch (error) {
      throw new ModelError('url', messageOf(error));
    }
  }

  private async fetchModels(baseUrl: string): Promise<string[]> {
    if (baseUrl === EDITOR_MODELS) return listEditorModels();
    const needsKey = PROVIDERS.find((provider) => provider.baseUrl === baseUrl)?.needsKey;
    if (needsKey && !(await this.server(baseUrl)).apiKey && !(await this.askForKey(baseUrl))) {
      throw new ModelError('key', 'This server needs an API key.');
    }
    const { Endpoint } = await import('../../model/endpoint');
    return new Endpoint(await this.server(baseUrl)).listModels();
  }

  private async server(baseUrl: string): Promise<Server> {
    const apiKey = (await this.secrets.get(secretName(baseUrl))) || keyFromEnvironment(baseUrl);
    registerSecret(apiKey);
    return { baseUrl, apiKey };
  }

  private async askForKey(baseUrl: string): Promise<boolean> {
    const key = await vscode.window.showInputBox({
      title: `API key for ${new URL(baseUrl).host}`,
      prompt: "It is kept in the editor's secret storage. Leave it empty to remove the key.",
      password: true,
      ignoreFocusOut: true,
    });
    if (key === undefined) return false;
    await this.secrets.store(secretName(baseUrl), key.trim());
    return true;
  }

  private show(guide: SetupView | undefined): void {
    this.guide = guide;
    this.changed.notify();
  }
}
