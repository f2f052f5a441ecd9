import * as vscode from 'vscode';
import { ModelOptions, resolveBaseUrl, resolveModelName } from '../../model/config';
import { ModelError } from '../../model/errors';
import type { Model } from '../../model/model';
import { EDITOR_MODELS } from '../../model/providers';
import { messageOf } from '../../util/errors';
import { ChosenModels } from './chosen-models';
import { editorModel } from './editor-model';
import { Keys } from './keys';
import { ModelChoice, setting, userSettings } from './settings';

const MIN_WINDOW = 1024;

function tokensIn(text: string): number {
  const [, digits, unit = ''] =
    /^([\d.]+) ?([km]?)$/.exec(text.toLowerCase().replace(/[,_]/g, '').trim()) ?? [];
  return Math.round(Number(digits) * (unit === 'k' ? 1e3 : unit === 'm' ? 1e6 : 1));
}

function addressOf(stated: string | undefined): string {
  try {
    return stated === EDITOR_MODELS ? stated : resolveBaseUrl(stated);
  } catch (error) {
    throw new ModelError('url', messageOf(error));
  }
}

/** The model in use. */
export class Models {
  readonly keys: Keys;
  readonly chosen: ChosenModels;
  private readonly connected = new Map<string, Model>();

  constructor({ secrets, globalState }: vscode.ExtensionContext) {
    this.keys = new Keys(secrets);
    this.chosen = new ChosenModels(globalState);
  }

  get name(): string | undefined {
    return resolveModelName(setting('model'));
  }

  get baseUrl(): string {
    return addressOf(setting('baseUrl'));
  }

  /**
   * Returns the same model for the same settings, since a model remembers what its server refused.
   */
  async current(instead?: ModelChoice): Promise<Model> {
    // What is set for the model in use, such as its price, is wrong for another.
    const unset = Object.fromEntries(ModelChoice.keyof().options.map((name) => [name, undefined]));
    const settings = { ...userSettings(), ...(instead && { ...unset, ...instead }) };
    const [name, baseUrl] = [resolveModelName(settings.model), addressOf(settings.baseUrl)];
    if (!name) throw new ModelError('model', 'No model is chosen yet.');
    if (baseUrl === EDITOR_MODELS) return editorModel(name, settings);
    const apiKey = await this.keys.for(baseUrl);
    const config = { ...ModelOptions.parse(settings), baseUrl, apiKey, model: name };
    const key = JSON.stringify(config);
    const model = this.connected.get(key) ?? (await import('../../model/connect')).connect(config);
    this.connected.set(key, model);
    return model;
  }

  async askForWindow(): Promise<void> {
    const isValid = (text: string): boolean => !text.trim() || tokensIn(text) >= MIN_WINDOW;
    const text = await vscode.window.showInputBox({
      title: `Context window of ${this.name}`,
      prompt: 'In tokens, such as 32768 or 200k. Leave it empty to go by the server.',
      value: String(setting('contextWindow') ?? ''),
      validateInput: (typed) =>
        isValid(typed) ? undefined : `Give a number, ${MIN_WINDOW} or more.`,
    });
    if (text !== undefined) await this.chosen.setWindow(tokensIn(text) || undefined);
  }
}
