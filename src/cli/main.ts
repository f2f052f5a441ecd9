import { CommanderError } from 'commander';
import { skipOptimising } from '../code/own-process';
import { beforeFirstGrammar } from '../code/tree-sitter';
import { messageOf } from '../util/errors';
import { defaultHome } from '../util/home';
import { cacheLibrariesIn } from '../util/lazy/load';
import { startRedacting } from '../util/secrets/environment';
import { EXIT_STATUS, UsageError } from './exit';
import { createProgram } from './program';
import { stderr } from './terminal';

cacheLibrariesIn(defaultHome());
beforeFirstGrammar(skipOptimising);
startRedacting();

function exitOnceWritten(status: number): void {
  process.stderr.write('', () => process.stdout.write('', () => process.exit(status)));
}

function statusOf(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT_STATUS.usage;
  stderr.line(messageOf(error), 'red');
  return error instanceof UsageError ? EXIT_STATUS.usage : EXIT_STATUS.failed;
}

// A reader that leaves early, such as `head`, is no reason to drop a task halfway.
process.stdout.on('error', () => {});

createProgram(exitOnceWritten)
  .parseAsync()
  .catch((error) => exitOnceWritten(statusOf(error)));
