import * as z from 'zod';
import { parseJsonc } from '../text/jsonc';
import { Problem } from '../util/errors';
import { sha256 } from '../util/hash';

/** A repository names its servers in these files, for Claude, VS Code and Cursor. */
export const CONFIG_FILES = ['.mcp.json', '.vscode/mcp.json', '.cursor/mcp.json'];

const Word = z.union([z.string(), z.number(), z.boolean()]).transform(String);
// VS Code takes a null for a variable that is not set.
const Words = z.lazy(() =>
  z
    .record(z.string(), Word.nullable())
    .transform((all) =>
      Object.entries(all).filter((one): one is [string, string] => one[1] !== null),
    )
    .transform((entries) => Object.fromEntries(entries)),
);

const Shared = z.object({
  disabled: z.boolean().optional(),
  /** The timeout is in seconds or, from 1,000 on, in milliseconds. */
  timeout: z.coerce.number().positive().default(60),
});

const ProcessConfig = z.lazy(() =>
  Shared.extend({
    command: z.string().min(1),
    args: z.array(Word).default([]),
    env: Words.default({}),
    cwd: z.string().optional(),
    envFile: z.string().optional(),
  }),
);

const RemoteConfig = z.lazy(() =>
  Shared.extend({
    url: z.string().min(1),
    headers: Words.default({}),
    /** This command prints more headers, as a JSON object. */
    headersHelper: z.string().optional(),
    /** Any other transport is found by trying. */
    type: z.literal('sse').optional().catch(undefined),
    /** These settings are for a service that does not let clients register themselves. */
    oauth: z
      .object({
        clientId: z.string().optional(),
        clientSecret: z.string().optional(),
        callbackPort: z.int().min(1).max(65_535).optional(),
        scopes: z
          .union([z.string(), z.array(z.string()).transform((all) => all.join(' '))])
          .optional(),
      })
      .optional(),
  }),
);

export type RemoteConfig = z.infer<typeof RemoteConfig>;
export type ServerConfig = z.infer<typeof ProcessConfig> | RemoteConfig;

/** A value that the user gives when a server starts, for `${input:id}`. */
const Input = z.lazy(() =>
  z.object({
    id: z.string(),
    description: z.string().optional(),
    password: z.boolean().optional(),
    default: Word.optional(),
  }),
);
export type Input = z.infer<typeof Input>;

export interface ServerEntry {
  name: string;
  /**
   * An entry that cannot be understood holds its error here, so that the other entries still work.
   */
  config: ServerConfig | Problem;
  /** A repository's server needs the user's approval; their own does not. */
  fromRepository: boolean;
  /** The workspace folder. */
  folder: string;
  inputs?: Input[];
}

type ConfigOrigin = Pick<ServerEntry, 'fromRepository' | 'folder' | 'inputs'> & { label: string };

const Named = z.record(z.string(), z.unknown());
const CursorAuth = z.lazy(() =>
  z.object({
    CLIENT_ID: z.string(),
    CLIENT_SECRET: z.string().optional(),
    scopes: z.unknown().optional(),
  }),
);

function configOf(value: unknown, where: string): ServerConfig | Problem {
  const entry = Named.safeParse(value).data ?? {};
  const url = entry.url ?? entry.serverUrl ?? entry.httpUrl;
  if (entry.command === undefined && url === undefined) {
    return new Problem(`${where} needs a "command" with a list of "args", or a "url".`);
  }
  const auth = CursorAuth.safeParse(entry.auth).data;
  const oauth = auth
    ? { clientId: auth.CLIENT_ID, clientSecret: auth.CLIENT_SECRET, scopes: auth.scopes }
    : entry.oauth || undefined;
  const parsed = entry.command
    ? ProcessConfig.safeParse(entry)
    : RemoteConfig.safeParse({ ...entry, url, oauth });
  const faults = parsed.error?.issues.map(({ path, message }) => `${path.join('.')}: ${message}`);
  return parsed.data ?? new Problem(`${where} cannot be read. ${faults?.join('; ')}.`);
}

export function serverEntries(servers: unknown, { label, ...origin }: ConfigOrigin): ServerEntry[] {
  const named = Named.safeParse(servers).data;
  if (!named) {
    const problem = new Problem(`${label} needs an object named "mcpServers" or "servers".`);
    return [{ ...origin, name: label, config: problem }];
  }
  return Object.entries(named).flatMap(([name, value]) => {
    const config = configOf(value, `In ${label}, "${name}"`);
    const { disabled, enabled } = Named.safeParse(value).data ?? {};
    return disabled === true || enabled === false ? [] : { ...origin, name, config };
  });
}

/** Parses a configuration file, which may have comments and trailing commas. */
export function parseConfigFile(text: string, origin: ConfigOrigin): ServerEntry[] {
  try {
    const json = parseJsonc(text, origin.label) as Record<string, unknown> | null | undefined;
    if (json === undefined) return [];
    const inputs = z.array(Input).optional().safeParse(json?.inputs);
    if (inputs.error) throw new Problem(`In ${origin.label}, each of the "inputs" needs an "id".`);
    return serverEntries(json?.mcpServers ?? json?.servers, { ...origin, inputs: inputs.data });
  } catch (error) {
    return [{ ...origin, name: origin.label, config: error as Problem }];
  }
}

/** Describes everything about a server that the user is asked to approve. */
export function describeServer(config: ServerConfig): string {
  if ('url' in config) {
    const headers = Object.entries(config.headers).map(([name, value]) => `${name}: ${value}`);
    const client = config.oauth ? [`OAuth: ${JSON.stringify(config.oauth)}`] : [];
    const helper = config.headersHelper ? [`Runs, for its headers: ${config.headersHelper}`] : [];
    return [config.url, ...headers, ...helper, ...client].join('\n');
  }
  const quote = (word: string): string =>
    /^[\w./:=@-]+$/.test(word) ? word : JSON.stringify(word);
  const variables = Object.entries(config.env).map(([name, value]) => `${name}=${quote(value)}`);
  return [
    [...variables, ...[config.command, ...config.args].map(quote)].join(' '),
    ...(config.cwd ? [`in ${quote(config.cwd)}`] : []),
    ...(config.envFile ? [`with the variables in ${quote(config.envFile)}`] : []),
  ].join('\n');
}

/** Any change to an entry makes it another server, with no approval and no inputs. */
export function keyOf({ name, config, folder }: ServerEntry): string {
  return sha256(JSON.stringify([name, folder, config instanceof Error ? config.message : config]));
}
