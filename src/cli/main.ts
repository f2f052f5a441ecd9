import { Command, CommanderError } from 'commander';
import { version } from '../../package.json';
import { messageOf } from '../util/errors';
import { EXIT_STATUS, UsageError } from './exit';
import { withAgentFlags, withRootFlag } from './flags';
import { stderr } from './terminal';

let status = 0;

const program = new Command('redline')
  .description('A coding agent that changes only the bytes you accept.')
  .version(version)
  .enablePositionalOptions()
  .showHelpAfterError('Run with --help to see the options.')
  .exitOverride();

withAgentFlags(withRootFlag(program.command('run')))
  .description('carry out one task')
  .argument('<task>', 'what to do')
  .option('--draft', 'edit and test a draft, and review it once at the end')
  .option('--patch <file>', 'write the draft as a patch for git apply, and change nothing')
  .option('--json', 'print events as JSON Lines')
  .action(async (task, flags) => {
    status = await (await import('./run')).run(task, flags);
  });

// A reader that leaves early, such as `head`, is no reason to drop a task halfway.
process.stdout.on('error', () => {});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    status = error.exitCode === 0 ? 0 : EXIT_STATUS.usage;
  } else {
    stderr.line(messageOf(error), 'red');
    status = error instanceof UsageError ? EXIT_STATUS.usage : EXIT_STATUS.failed;
  }
}
process.stderr.write('', () => process.stdout.write('', () => process.exit(status)));
