import * as z from 'zod';
import { parseJsonc } from '../text/jsonc';
import { childEnvironment } from '../util/environment';
import { Problem } from '../util/errors';

const Strings = z.record(z.string(), z.coerce.string());
const Shared = z.object({
  disabled: z.boolean().optional(),
  timeout: z.number().positive().default(60),
});

const ServerConfig = z.union([
  Shared.extend({
    command: z.string().min(1),
    args: z.array(z.coerce.string()).default([]),
    env: Strings.default({}),
  }),
  Shared.extend({ url: z.string().min(1), headers: Strings.default({}) }),
]);
export type ServerConfig = z.infer<typeof ServerConfig>;

export interface ServerEntry {
  name: string;
  /** An error for an entry that cannot be understood, which must not take the others with it. */
  config: ServerConfig | Problem;
  /** A repository's server needs the user's approval; their own does not. */
  fromRepository: boolean;
  cwd: string;
}

type Origin = Pick<ServerEntry, 'fromRepository' | 'cwd'> & { label: string };

export function serverEntries(servers: unknown, { label, ...origin }: Origin): ServerEntry[] {
  const named = z.record(z.string(), z.unknown()).safeParse(servers).data;
  if (!named) {
    const problem = new Problem(`${label} needs an object named "mcpServers".`);
    return [{ ...origin, name: label, config: problem }];
  }
  return Object.entries(named).flatMap(([name, value]) => {
    const config = ServerConfig.safeParse(value).data;
    const problem = new Problem(
      `In ${label}, "${name}" needs a "command" with a list of "args", or a "url".`,
    );
    return config?.disabled ? [] : { ...origin, name, config: config ?? problem };
  });
}

/** The usual `mcpServers` file. Comments and trailing commas are fine. */
export function parseConfigFile(text: string, origin: Origin): ServerEntry[] {
  try {
    const json = parseJsonc(text, origin.label) as Record<string, unknown> | null | undefined;
    return json === undefined ? [] : serverEntries(json?.mcpServers ?? json?.servers, origin);
  } catch (error) {
    return [{ ...origin, name: origin.label, config: error as Problem }];
  }
}

/** Fills in `${NAME}` and `${NAME:-default}`. The model key is not among the names. */
export function expand(text: string): string {
  const env = childEnvironment();
  return text.replace(
    /\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g,
    (_, name: string, fallback?: string) => {
      const value = env[name] ?? fallback;
      if (value === undefined) throw new Problem(`The variable ${name} is not set.`);
      return value;
    },
  );
}

/** All that the user is asked to approve. */
export function describeServer(config: ServerConfig): string {
  if ('url' in config) {
    const headers = Object.entries(config.headers).map(([name, value]) => `${name}: ${value}`);
    return [config.url, ...headers].join('\n');
  }
  const quote = (word: string): string =>
    /^[\w./:=@-]+$/.test(word) ? word : JSON.stringify(word);
  const variables = Object.entries(config.env).map(([name, value]) => `${name}=${quote(value)}`);
  return [...variables, ...[config.command, ...config.args].map(quote)].join(' ');
}
