import { hostname } from 'node:os';
import { isDeepStrictEqual } from 'node:util';
import type * as vscode from 'vscode';
import * as z from 'zod';
import { isLoopback } from '../../model/providers';
import { ModelChoice, saveSetting, setting } from './settings';

const KEPT = 'keptModels';
const NAMES = ModelChoice.keyof().options;
const DEFAULTS = ModelChoice.parse({});

const Kept = z.object({
  version: z.literal(1),
  /** `machine` is set for a server on localhost, which is another server in a remote window. */
  models: z.array(z.object({ choice: ModelChoice, machine: z.string().optional() })),
});
type StoredModel = z.infer<typeof Kept>['models'][number];

type ChoiceAddress = Pick<ModelChoice, 'baseUrl' | 'model'>;

function isSame(a: ChoiceAddress, b: ChoiceAddress): boolean {
  return a.baseUrl === b.baseUrl && a.model === b.model;
}

function isUsableHere({ machine }: StoredModel): boolean {
  return machine === undefined || machine === hostname();
}

/**
 * The settings hold the model in use. Other chosen models are kept here, each with the settings
 * that it had.
 */
export class ChosenModels {
  constructor(private readonly state: vscode.Memento) {}

  get inSettings(): ModelChoice {
    return ModelChoice.parse(Object.fromEntries(NAMES.map((name) => [name, setting(name)])));
  }

  get isForThisMachine(): boolean {
    return Object.keys(setting('thisMachine')).length > 0;
  }

  get kept(): ModelChoice[] {
    return this.entries.filter(isUsableHere).map(({ choice }) => choice);
  }

  /** Headers may hold a key, so they go only to the server that they were set for. */
  headersFor(baseUrl: string, inUse: ModelChoice | undefined): ModelChoice['headers'] {
    return [inUse ?? this.inSettings, ...this.kept].find((choice) =>
      [baseUrl, ''].includes(choice.baseUrl),
    )?.headers;
  }

  /** `left` is the model in use until now, if there is one. */
  async switchTo(
    wanted: ChoiceAddress & Partial<Pick<ModelChoice, 'api'>>,
    left: ModelChoice | undefined,
    forThisMachine: boolean,
  ): Promise<void> {
    if (left) await this.keep(left);
    const known = this.kept.find((choice) => isSame(choice, wanted));
    // A window or a price that was set for one model is wrong for the next.
    const { temperature, reasoningEffort } = this.inSettings;
    const fresh = left ? { ...DEFAULTS, temperature, reasoningEffort } : this.inSettings;
    const choice = {
      ...(known ?? { ...fresh, headers: this.headersFor(wanted.baseUrl, left) }),
      ...wanted,
    };
    await this.keep(choice);
    await this.save(choice, forThisMachine);
  }

  async setWindow(contextWindow: number | undefined): Promise<void> {
    await this.save({ ...this.inSettings, contextWindow }, this.isForThisMachine);
  }

  async forget(named: ChoiceAddress): Promise<void> {
    await this.store(this.others(named));
  }

  private async save(choice: ModelChoice, forThisMachine: boolean): Promise<void> {
    if (forThisMachine) {
      // Each setting is stated, or the user's general value would show through.
      const stated = Object.fromEntries(NAMES.map((name) => [name, choice[name] ?? null]));
      return saveSetting('thisMachine', stated);
    }
    if (this.isForThisMachine) await saveSetting('thisMachine', undefined);
    for (const name of NAMES) {
      const value = choice[name] ?? undefined;
      if (isDeepStrictEqual(value, setting(name) ?? undefined)) continue;
      await saveSetting(name, value === DEFAULTS[name] ? undefined : value);
    }
  }

  private async keep(choice: ModelChoice): Promise<void> {
    const machine = isLoopback(choice.baseUrl) ? hostname() : undefined;
    await this.store([{ choice, machine }, ...this.others(choice)]);
  }

  private others(named: ChoiceAddress): StoredModel[] {
    return this.entries.filter((entry) => !isUsableHere(entry) || !isSame(entry.choice, named));
  }

  private get entries(): StoredModel[] {
    return Kept.safeParse(this.state.get(KEPT)).data?.models ?? [];
  }

  private async store(models: StoredModel[]): Promise<void> {
    await this.state.update(KEPT, { version: 1, models });
  }
}
