import * as vscode from 'vscode';
import * as z from 'zod';
import { DEFAULT_SETTINGS as DEFAULTS, IsolationChoice } from '../../host/host';
import { ModelOptions } from '../../model/config';
import { Mode } from '../../policy/policy';
import { Limits } from '../../tasks/task';
import { Problem } from '../../util/errors';

/** The settings that belong to one model. A machine can have its own. */
export const ModelChoice = ModelOptions.omit({ firstTokenTimeout: true, idleTimeout: true }).extend(
  {
    baseUrl: z.string().default(''),
    model: z.string().default(''),
    contextWindow: z.int().min(1024).nullish(),
  },
);
export type ModelChoice = z.infer<typeof ModelChoice>;

const UserSettings = ModelOptions.extend({
  ...ModelChoice.shape,
  thisMachine: z.partialRecord(ModelChoice.keyof(), z.unknown()).default({}),
  mode: Mode.default(DEFAULTS.mode),
  review: z.enum(['step', 'draft']).default(DEFAULTS.reviewMode),
  maxSteps: z.int().min(1).default(DEFAULTS.maxSteps),
  allow: z.array(z.string()).default([]),
  mcpServers: z.record(z.string(), z.unknown()).default({}),
  backgroundConcurrency: z.int().min(1).default(2),
  backgroundLimits: Limits.default({}).transform((limits) => ({
    maxSteps: 100,
    maxTokens: 2_000_000,
    maxMinutes: 30,
    ...limits,
  })),
  liftedDenials: z.array(z.string()).default([]),
  askToLook: z.boolean().default(!DEFAULTS.allowsLooking),
  isolation: IsolationChoice.default(DEFAULTS.isolation),
  chatQuotaMb: z.number().min(50).default(DEFAULTS.chatQuotaMb),
  checkpointQuotaMb: z.number().min(50).default(DEFAULTS.checkpointQuotaMb),
});
type UserSettings = z.infer<typeof UserSettings>;

// Inspecting a setting is slow, and the loop asks for all of them many times in a step.
const inspected = new Map<string, unknown>();
vscode.workspace.onDidChangeConfiguration(() => inspected.clear());

/** Only the user's own value counts, so that a repository cannot redirect a key or grant anything. */
function ownValue(name: string): unknown {
  if (!inspected.has(name)) {
    inspected.set(name, vscode.workspace.getConfiguration('redline').inspect(name)?.globalValue);
  }
  return inspected.get(name);
}

function effectiveValue(name: string): unknown {
  const machine = Object(ownValue('thisMachine'));
  return name in ModelChoice.shape && name in machine ? machine[name] : ownValue(name);
}

/** Reads a setting for display: a wrong value reads as its default. */
export function setting<Name extends keyof UserSettings>(name: Name): UserSettings[Name] {
  const schema = UserSettings.shape[name];
  return (schema.safeParse(effectiveValue(name)).data ??
    schema.parse(undefined)) as UserSettings[Name];
}

/** Reads the settings for work: a wrong value is an error. */
export function userSettings(): UserSettings {
  const values = Object.keys(UserSettings.shape).map((name) => [name, effectiveValue(name)]);
  const parsed = UserSettings.safeParse(Object.fromEntries(values));
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map(
    ({ path, message }) => `redline.${path.join('.')} (${message})`,
  );
  throw new Problem(`Correct this in your settings: ${faults.join(', ')}.`);
}

export async function saveSetting<Name extends keyof UserSettings>(
  name: Name,
  value: UserSettings[Name] | undefined,
): Promise<void> {
  await vscode.workspace
    .getConfiguration('redline')
    .update(name, value, vscode.ConfigurationTarget.Global);
}
