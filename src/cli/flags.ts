import { homedir } from 'node:os';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { z } from 'zod';
import { Service } from '../exec/grants';
import type { NodeOptions } from '../library/node-host';
import { ApiChoice } from '../model/config';
import { HEADER_ADVICE, parseHeaders } from '../model/headers';
import { Mode } from '../policy/policy';
import { FAIL_KINDS, type FailKind } from '../proof/gaps';
import { Problem } from '../util/errors';
import { UsageError } from './exit';

export interface AgentFlags extends NodeOptions, GrantFlags {
  yolo?: boolean;
  askToLook?: boolean;
  check?: string[];
  header?: string[];
}

export function positiveInteger(value: string): number {
  if (/^[1-9]\d*$/.test(value)) return Number(value);
  throw new InvalidArgumentError('Give a whole number, 1 or more.');
}

function temperature(value: string): number {
  if (value.trim() && Number(value) >= 0 && Number(value) <= 2) return Number(value);
  throw new InvalidArgumentError('Give a number from 0 to 2.');
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function collectCommand(value: string, earlier: string[] = []): string[] {
  if (value.trim()) return [...earlier, value.trim()];
  throw new InvalidArgumentError('Give a command, or auto.');
}

export function withModelFlags(command: Command): Command {
  const protocol = new Option('--tool-protocol <protocol>', 'how tools are called (default: auto)');
  const api = new Option('--api <api>', 'the wire protocol (default: auto)');
  return command
    .option('--base-url <url>', 'the model server (default: REDLINE_BASE_URL, else OpenAI)')
    .option('--model <name>', 'the model (default: REDLINE_MODEL)')
    .option(
      '--context-window <tokens>',
      "the model's window, if it is not known, or as a cap",
      positiveInteger,
    )
    .option('--header <header>', 'for the model server, as "NAME: VALUE"; repeatable', collect)
    .addOption(protocol.choices(['auto', 'native', 'text']))
    .addOption(api.choices(ApiChoice.options))
    .option('--temperature <number>', 'from 0 to 2; omitted unless set', temperature)
    .option(
      '--reasoning-effort <level>',
      'such as none, low or high (default: medium where reasoning is otherwise off)',
    )
    .option('--max-output-tokens <tokens>', "a reply's limit, reasoning included", positiveInteger)
    .option(
      '--first-token-timeout <seconds>',
      'how long a reply may take to start (default: 600)',
      positiveInteger,
    )
    .option(
      '--idle-timeout <seconds>',
      'how long a reply may then pause (default: 120)',
      positiveInteger,
    );
}

export function maxStepsOption(): Option {
  return new Option(
    '--max-steps <n>',
    'model replies before the agent stops (default: 30)',
  ).argParser(positiveInteger);
}

export function checkOption(help: string): Option {
  return new Option(
    '--check <command>',
    `${help}, or "auto" for the checks found in the project; repeatable`,
  ).argParser(collectCommand);
}

function minutes(value: string): number {
  if (Number(value) > 0 && Number(value) <= 1440) return Number(value);
  throw new InvalidArgumentError('Give a number of minutes, up to 1440.');
}

export function proofMinutesOption(): Option {
  return new Option(
    '--proof-minutes <n>',
    "proof's time budget, after the checks (default: 10)",
  ).argParser(minutes);
}

function collectKinds(value: string, earlier: FailKind[] = []): FailKind[] {
  const kinds = z
    .array(z.enum(FAIL_KINDS))
    .safeParse(value.split(',').map((kind) => kind.trim())).data;
  if (kinds) return [...earlier, ...kinds];
  throw new InvalidArgumentError(`Give some of these, with commas: ${FAIL_KINDS.join(', ')}.`);
}

export function failOnOption(): Option {
  return new Option(
    '--fail-on <kinds>',
    `exit with 4 if the proof has any of these: ${FAIL_KINDS.join(',')}`,
  ).argParser(collectKinds);
}

export function mcpConfigOption(): Option {
  return new Option('--mcp-config <file>', 'MCP servers to use, in the usual mcpServers shape');
}

function collectService(value: string, earlier: string[] = []): string[] {
  const { error } = Service.safeParse(value);
  if (error) throw new InvalidArgumentError(error.issues[0]?.message ?? '');
  return [...earlier, value];
}

export interface GrantFlags extends Pick<NodeOptions, 'share' | 'network'> {
  service?: string[];
}

export function withGrantFlags(command: Command): Command {
  return command
    .option('--share <file>', 'a hidden file that checks may read; repeatable', collect)
    .option(
      '--service <host:port>',
      'a local port that checks and commands may reach; repeatable',
      collectService,
    )
    .option('--network', 'let checks use the network');
}

export function withAgentFlags(command: Command): Command {
  const mode = new Option('--mode <mode>', 'what the agent may do (default: standard)');
  return withGrantFlags(withModelFlags(command))
    .addOption(mode.choices(Mode.options))
    .option(
      '--allow <prefix>',
      'run commands that start with these words without asking; repeatable',
      collect,
    )
    .option('--ask-to-look', 'ask even about commands that only look, such as ls and git diff')
    .addOption(checkOption('run this command to check the change'))
    .addOption(mcpConfigOption())
    .option('--yolo', 'answer yes wherever you would be asked; lifts no denial')
    .option('--encoding <name>', 'of files without a BOM (default: UTF-8 if valid, else a guess)')
    .addOption(maxStepsOption());
}

export function withRootFlag(command: Command): Command {
  return command.option('--root <dir>', 'the workspace (default: the current folder)');
}

export function modeNamed(name: string): Mode {
  const mode = Mode.safeParse(name).data;
  if (mode) return mode;
  throw new Problem(`The modes are: ${Mode.options.join(', ')}.`);
}

export function optionsOf({
  yolo,
  check,
  askToLook,
  service,
  header = [],
  ...flags
}: AgentFlags): NodeOptions {
  const headers = parseHeaders(header);
  if (!headers) throw new UsageError(`--header cannot be read. ${HEADER_ADVICE}`);
  return {
    ...flags,
    headers,
    userFolder: homedir(),
    checks: check,
    services: service,
    allowsLooking: !askToLook,
    answers: yolo ? 'yolo' : undefined,
  };
}
