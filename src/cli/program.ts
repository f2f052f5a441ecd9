import { Argument, Command, Option } from 'commander';
import { version } from '../../package.json';
import { AgentName } from '../hook/agents';
import {
  checkOption,
  collect,
  failOnOption,
  maxStepsOption,
  mcpConfigOption,
  positiveInteger,
  proofMinutesOption,
  withAgentFlags,
  withGrantFlags,
  withModelFlags,
  withRootFlag,
} from './flags';

const DRAFT = ['--draft', 'edit and test a draft, and review it once at the end'] as const;
const PROVE = ['--prove', 'then show whether the tests test the change'] as const;
const UNSANDBOXED = [
  '--unsandboxed',
  'let proof run altered code with no sandbox, or with a service (default where CI is true)',
] as const;
const JSON_EVENTS = ['--json', 'print events as JSON Lines'] as const;

function addHookCommands(program: Command, finish: (status: number) => void): void {
  const agent = new Argument('<agent>').choices(AgentName.options);
  const withTerms = (command: Command): Command =>
    withGrantFlags(withRootFlag(command))
      .addOption(checkOption('what runs the tests (default: those recorded, else auto)'))
      .option('--unsandboxed', 'let proof run altered code with no sandbox, or with a service');
  const hook = program.command('hook').description("prove another agent's work whenever it stops");

  withTerms(hook.command('install'))
    .description("add the hook to an agent's settings in this project")
    .addArgument(agent)
    .action(async (name, flags) =>
      finish(await (await import('./hook-install')).installHook(name, flags)),
    );
  withRootFlag(hook.command('remove'))
    .description('take the hook out')
    .addArgument(agent)
    .action(async (name, flags) =>
      finish(await (await import('./hook-install')).uninstallHook(name, flags)),
    );
  withTerms(hook)
    .option(
      '--timeout <seconds>',
      "the agent's limit for the hook (default: that agent's usual one)",
      positiveInteger,
    )
    .option(
      '--home <dir>',
      "where Redline keeps its state (default: REDLINE_HOME, else the system's data folder)",
    )
    // An agent takes status 2 for a refusal, so a wrong flag ends with commander's own 1.
    .exitOverride(() => {})
    .action(async (flags) => finish(await (await import('./hook')).hook(flags)));
}

/** The command line. Each command loads its own code, so that `--help` is quick. */
export function createProgram(finish: (status: number) => void): Command {
  const program = new Command('redline')
    .description(
      'A coding agent that changes only the bytes you accept. With no command, it opens a chat.',
    )
    .version(version)
    .enablePositionalOptions()
    .showHelpAfterError('Run with --help to see the options.')
    .exitOverride();

  withAgentFlags(withRootFlag(program))
    .option(...DRAFT)
    .option('--resume [id]', 'go on with the latest chat in this workspace, or with the one named')
    .action(async (flags) => {
      if (program.args[0]) program.error(`error: unknown command '${program.args[0]}'`);
      finish(await (await import('./chat')).chat(flags));
    });

  program.hook('preSubcommand', () => {
    const [early] = Object.keys(program.opts());
    if (early) {
      program.error(
        'error: options go after the command, as in: redline run --model NAME "<task>"',
      );
    }
  });

  withAgentFlags(withRootFlag(program.command('run')))
    .description('carry out one task')
    .argument('[task]', 'what to do (default: standard input)')
    .option(...DRAFT)
    .option('--patch <file>', 'write the draft as a patch for git apply, and change nothing')
    .option(...PROVE)
    .option(
      '--strict',
      'with --prove, send the gaps back twice at most, and exit with 4 if any is left',
    )
    .option(...UNSANDBOXED)
    .addOption(failOnOption())
    .addOption(proofMinutesOption())
    .option(
      '--attempts <n>',
      'run it on this many drafts, and take the best by evidence',
      positiveInteger,
    )
    .option(
      '--attempt-model <name>',
      'the models that the attempts use in turn; repeatable',
      collect,
    )
    .option(...JSON_EVENTS)
    .addOption(new Option('--resume [id]').hideHelp())
    .action(async (task, flags) => finish(await (await import('./run')).run(task, flags)));

  withGrantFlags(withRootFlag(program.command('prove')))
    .description('show whether the tests test your changes; needs no model')
    .option(
      '--base <ref>',
      'prove all that differs from where the branch left this (default: HEAD)',
    )
    .addOption(checkOption('what runs the tests (default: auto)'))
    .option(
      '--strict',
      'exit with 4 unless every changed line is proved, and the old tests still hold',
    )
    .option(...UNSANDBOXED)
    .option('--find-cause', 'if a check fails, name the hunks that make it fail')
    .addOption(failOnOption())
    .addOption(proofMinutesOption())
    .option('--json', 'print the report as JSON, and its text on standard error')
    .action(async (flags) => finish(await (await import('./prove')).proveCommand(flags)));

  addHookCommands(program, finish);

  withModelFlags(withRootFlag(program.command('review')))
    .description('review uncommitted changes, or a branch')
    .option('--base <ref>', 'review all that differs from where the branch left this')
    .addOption(
      new Option('--fail-on <severity>', 'exit with 1 for a finding this severe')
        .choices(['low', 'medium', 'high', 'never'])
        .default('high'),
    )
    .addOption(maxStepsOption())
    .option(...JSON_EVENTS)
    .action(async (flags) => finish(await (await import('./defects')).findDefects(flags)));

  withAgentFlags(program.command('batch'))
    .description('run tasks over many repositories, and write a patch and a report for each')
    .argument('<file>', 'a JSON list of tasks')
    .option('--out <dir>', 'where patches and reports go', 'redline-out')
    .option('--concurrency <n>', 'tasks at a time', positiveInteger, 2)
    .option(...PROVE)
    .option(...UNSANDBOXED)
    .option('--redis <url>', 'hand the tasks to workers')
    .action(async (file, flags) =>
      finish(await (await import('./batch/command')).batch(file, flags)),
    );

  withAgentFlags(program.command('worker'))
    .description("run a batch's tasks from Redis, with this machine's key and policy")
    .requiredOption('--redis <url>', 'the queue')
    .option(...UNSANDBOXED)
    .option('--concurrency <n>', 'tasks at a time', positiveInteger, 1)
    .option(
      '--lock-seconds <n>',
      "how soon a dead worker's task goes to another",
      positiveInteger,
      30,
    )
    .action(async (flags) => finish(await (await import('./batch/command')).worker(flags)));

  withModelFlags(program.command('eval'))
    .description('measure a model on a folder of tasks')
    .argument('<dir>', 'the tasks')
    .option('--out <dir>', 'where chat logs and report.json go', 'redline-eval')
    .option('--max-minutes <n>', 'for each task', positiveInteger, 15)
    .addOption(maxStepsOption())
    .option('--json', 'print the report as JSON')
    .action(async (dir, flags) =>
      finish(await (await import('./eval/command')).runEval(dir, flags)),
    );

  withModelFlags(program.command('check'))
    .description('test a model server, and say what to change')
    .action(async (flags) => finish(await (await import('./inspect')).diagnoseServer(flags)));

  withAgentFlags(program.command('acp'))
    .description('serve another editor, such as Zed, by the Agent Client Protocol')
    .option(...DRAFT)
    .option('--login', 'choose the server, the key and the model in this terminal, and keep them')
    .action(async (flags) => finish(await (await import('./acp/command')).serve(flags)));

  const mcp = program.command('mcp').description('list MCP servers, and sign in to them');
  const mcpCommand = (usage: string, description: string): Command =>
    withRootFlag(mcp.command(usage).description(description))
      .addOption(mcpConfigOption())
      .option('--yolo', "use the repository's servers, approved or not");
  mcpCommand('list', 'start each approved server, and say what it offers').action(async (flags) =>
    finish(await (await import('./mcp')).listServers(flags)),
  );
  mcpCommand('login <server>', 'sign in with OAuth').action(async (name, flags) =>
    finish(await (await import('./mcp')).logIn(name, flags)),
  );
  mcpCommand('logout <server>', "forget a server's tokens").action(async (name, flags) =>
    finish(await (await import('./mcp')).logOut(name, flags)),
  );

  withRootFlag(program.command('grants'))
    .description('list what checks may use in this workspace')
    .option('--withdraw', 'withdraw it all, and be asked again')
    .action(async (flags) => finish(await (await import('./grants')).showGrants(flags)));

  program
    .command('tools')
    .description("print each tool's signature and description")
    .action(async () => finish((await import('./inspect')).tools()));

  // This comes last, or each command would inherit it.
  return program.allowExcessArguments();
}
