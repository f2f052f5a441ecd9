import envPaths from 'env-paths';
import { DEFAULT_SETTINGS, type Host, type Settings } from '../agent/host';
import {
  isOpenAi,
  keyFromEnvironment,
  ModelOptions,
  resolveBaseUrl,
  resolveModelName,
} from '../model/config';
import { connect } from '../model/connect';
import type { Reviewer } from '../policy/reviewer';
import type { Tool } from '../tools/tool';
import { Problem } from '../util/errors';
import { DiskWorkspace } from '../workspace/disk-workspace';

export interface NodeOptions extends Partial<Settings>, Partial<ModelOptions> {
  root?: string;
  baseUrl?: string;
  model?: string;
  apiKey?: string;
  encoding?: string;
  home?: string;
  reviewer?: Reviewer;
  tools?: Tool[];
}

const NOBODY: Reviewer = {
  approve: async () => ({ approved: false }),
  review: async () => undefined,
};

export function defaultHome(): string {
  return process.env.REDLINE_HOME || envPaths('redline', { suffix: '' }).data;
}

export function modelConfigOf(options: NodeOptions): Parameters<typeof connect>[0] {
  const baseUrl = resolveBaseUrl(options.baseUrl);
  const model = resolveModelName(options.model);
  const apiKey = options.apiKey ?? keyFromEnvironment(baseUrl);
  if (!model) throw new Problem('No model is named. Pass --model, or set REDLINE_MODEL.');
  if (!apiKey && isOpenAi(baseUrl)) {
    throw new Problem(
      'OpenAI needs a key. Set OPENAI_API_KEY, or name another server with --base-url.',
    );
  }
  return { ...ModelOptions.parse(options), baseUrl, model, apiKey };
}

/** The core's surroundings outside an editor. It throws at once if the options cannot work. */
export function nodeHost(options: NodeOptions): Host {
  const model = connect(modelConfigOf(options));
  const stated = Object.entries(options).filter(([, value]) => value !== undefined);
  const answers = options.reviewer ? 'person' : 'nobody';
  const settings: Settings = { ...DEFAULT_SETTINGS, answers, ...Object.fromEntries(stated) };
  return {
    workspace: new DiskWorkspace(options.root ?? '.', options.encoding),
    reviewer: options.reviewer ?? NOBODY,
    home: options.home ?? defaultHome(),
    settings: () => settings,
    model: async () => model,
    extraTools: () => options.tools ?? [],
  };
}
