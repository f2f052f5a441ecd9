import { SETTINGS_NAME } from '../checks/project-settings';
import { Allowances } from '../host/allowances';
import {
  type ChosenChecks,
  DEFAULT_SETTINGS,
  type Host,
  isolationFromEnvironment,
  type Settings,
} from '../host/host';
import {
  keyFromEnvironment,
  type ModelConfig,
  ModelOptions,
  resolveBaseUrl,
  resolveModelName,
} from '../model/config';
import { connect } from '../model/connect';
import { ModelError } from '../model/errors';
import { providerAt } from '../model/providers';
import { proxyFromEnvironment } from '../model/proxy';
import type { Approver } from '../policy/approver';
import { workingMode } from '../policy/policy';
import { isKnownEncoding } from '../text/encoding';
import type { Tool } from '../tools/tool';
import { Problem } from '../util/errors';
import { assertWritable, defaultHome } from '../util/home';
import { startRedacting } from '../util/secrets/environment';
import { traceTo } from '../util/trace';
import { DiskWorkspace } from '../workspace/disk-workspace';
import { readOptionalText } from '../workspace/read-text';
import { errorFileIn } from './error-file';
import { resolveChecks } from './named-checks';
import { nodeServers, type ServerOptions } from './node-servers';

export interface NodeOptions extends Partial<Settings>, Partial<ModelOptions>, ServerOptions {
  root?: string;
  /** This workspace is used in place of the plain folder at `root`. */
  workspace?: DiskWorkspace;
  baseUrl?: string;
  model?: string;
  apiKey?: string;
  encoding?: string;
  home?: string;
  userFolder?: string;
  approver?: Approver;
  tools?: Tool[];
  projectText?: Host['projectText'];
  /** Each check is a command, or `auto`. Naming one is the approval to run it. */
  checks?: string[];
  /** These checks come from someone who may not approve commands here. */
  requestedChecks?: string[];
}

const NOBODY: Approver = {
  approve: async () => ({ approved: false }),
  review: async () => undefined,
};

export function modelConfigOf(options: NodeOptions): ModelConfig {
  const baseUrl = resolveBaseUrl(options.baseUrl);
  const model = resolveModelName(options.model);
  const apiKey = options.apiKey ?? keyFromEnvironment(baseUrl);
  if (!model)
    throw new ModelError('model', 'No model is named. Pass --model, or set REDLINE_MODEL.');
  const provider = providerAt(baseUrl);
  if (!apiKey && provider?.service) {
    throw new ModelError(
      'key',
      `${provider.name} needs a key. Set ${provider.service.keyVariables[0]}, or name another server with --base-url.`,
    );
  }
  const proxy = proxyFromEnvironment(baseUrl);
  // Compiling a schema does not pay for one use.
  return { ...ModelOptions.parse(options, { jitless: true }), baseUrl, model, apiKey, proxy };
}

/** Builds the host for use outside an editor. Throws at once if the options cannot work. */
export function nodeHost(options: NodeOptions): Host {
  const model = connect(modelConfigOf(options));
  return { ...hostWithoutModel(options), model: async () => model };
}

/** Builds a host for work that runs only commands. */
export function hostWithoutModel(options: NodeOptions): Host & Required<Pick<Host, 'servers'>> {
  startRedacting();
  const stated = Object.entries(options).filter(([, value]) => value !== undefined);
  const answers = options.approver ? 'person' : 'nobody';
  const settings: Settings = {
    ...DEFAULT_SETTINGS,
    answers,
    isolation: isolationFromEnvironment(),
    // A machine for CI is thrown away afterwards.
    unsandboxed: /^(true|1)$/i.test(process.env.CI ?? ''),
    usesProjectChecks: [...(options.checks ?? []), ...(options.requestedChecks ?? [])].includes(
      'auto',
    ),
    ...Object.fromEntries(stated),
  };
  if (options.encoding && !isKnownEncoding(options.encoding)) {
    throw new Problem(
      `"${options.encoding}" is not an encoding. Use a name such as gbk or windows-1251.`,
    );
  }
  const workspace = options.workspace ?? new DiskWorkspace(options.root ?? '.', options.encoding);
  const home = options.home ?? defaultHome();
  assertWritable(home);
  traceTo(errorFileIn(home));
  let checks: Promise<ChosenChecks> | undefined;
  let project: Promise<string | undefined> | undefined;
  const { checks: named = [], requestedChecks = [] } = options;
  const findChecks = async (): Promise<ChosenChecks> => {
    const allowances = new Allowances(host);
    if (settings.usesProjectChecks) await allowances.proposed();
    const own = (await allowances.project()).checks;
    const isUnnamed = own && named.length + requestedChecks.length === 0;
    return resolveChecks(workspace.dir, isUnnamed ? ['auto'] : named, requestedChecks, own);
  };
  const host: ReturnType<typeof hostWithoutModel> = {
    workspace,
    // The settings are read once, before the agent has changed anything.
    projectText() {
      project ??= options.projectText?.() ?? readOptionalText(workspace, SETTINGS_NAME);
      return project;
    },
    async useChecks() {
      checks = undefined;
    },
    // Both modes are logged, so that a resumed chat returns to the right one.
    setPlanning(isPlanning, chat) {
      const working = workingMode([...chat.ledger.modes, settings.mode]);
      settings.mode = isPlanning ? 'read-only' : working;
      for (const mode of new Set([working, settings.mode])) chat.emit({ type: 'mode', mode });
    },
    // The checks are found once, before the agent has changed anything.
    checks() {
      checks ??= findChecks();
      return checks;
    },
    servers: nodeServers(workspace, home, options),
    approver: options.approver ?? NOBODY,
    home,
    userFolder: options.userFolder,
    settings: () => settings,
    model: () => Promise.reject(new Problem('No model is named.')),
    tools: options.tools,
  };
  return host;
}
