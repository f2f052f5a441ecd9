import type { Executor } from '../checks/executor';
import { SETTINGS_NAME } from '../checks/project-settings';
import { verdictOf } from '../checks/verdict';
import { verdictText } from '../checks/verdict-text';
import { flagsFor } from '../exec/grants';
import { Allowances } from '../host/allowances';
import { cleanUp } from '../host/clean-up';
import { allowsUnsandboxed } from '../host/executor';
import type { Host } from '../host/host';
import { withoutChat } from '../host/without-chat';
import { hostWithoutModel } from '../library/node-host';
import { publicProof } from '../library/public-proof';
import { textAtBase } from '../project/git-diff';
import { ofWorkingTree } from '../project/working-changes';
import { failKindsOf } from '../proof/gaps';
import { checksPass, type Proof } from '../proof/proof';
import { proofLine, proofText } from '../proof/proof-text';
import { prove } from '../proof/prove';
import { withTrials } from '../proof/setup';
import { traced } from '../util/trace';
import { asUsage, EXIT_STATUS, interruption, UsageError } from './exit';
import type { GrantFlags } from './flags';
import { Keyboard } from './keyboard';
import { hasTerminal, Prompter } from './prompter';
import { stderr, stdout } from './terminal';

export interface ProofFlags {
  proofMinutes?: number;
  strict?: boolean;
}

interface ProveFlags extends ProofFlags, GrantFlags {
  root?: string;
  base?: string;
  check?: string[];

  findCause?: boolean;
  unsandboxed?: boolean;
  json?: boolean;
}

export async function assertChecks(host: Host): Promise<void> {
  const { checks = [], notices = [] } = (await host.checks?.()) ?? {};
  if (checks.length === 0) throw new UsageError(notices.join('\n'));
}

/** On a terminal, the returned function counts each mark as it arrives. */
export function progressPrinter(): (proof: Proof) => void {
  let shown = '';
  return (proof) => {
    const line = `Proving: ${proofLine(proof)}`;
    if (line !== shown && process.stderr.isTTY) stderr.line(line, 'dim');
    shown = line;
  };
}

/** Whether the proof has nothing that the flags refuse. If it has, the user is told what. */
export function meetsFlags(proof: Proof, { strict }: ProofFlags): boolean {
  const refused = strict ? failKindsOf(proof) : [];
  if (refused.length > 0)
    stderr.line(`The proof fails --strict on: ${refused.join(', ')}.`, 'yellow');
  return refused.length === 0;
}

/** The keyboard is taken only for the question, since nothing else here reads it. */
function askAtTerminal(signal: AbortSignal, reachesOut?: boolean): Promise<boolean> {
  const keyboard = new Keyboard({ onInterrupt: () => process.emit('SIGINT') });
  return new Prompter(keyboard).allowUnsandboxed(signal, reachesOut).finally(keyboard.close);
}

function announcing(executor: Executor): Executor {
  return {
    ...executor,
    run(command) {
      if (command.title) stderr.line(`● ${command.title}`, 'dim');
      return executor.run(command);
    },
  };
}

export async function proveCommand(flags: ProveFlags): Promise<number> {
  const { root, base, check = ['auto'], json, unsandboxed } = flags;
  const signal = interruption();
  const { share, service: services, network } = flags;
  // The change under proof must not choose its own checks.
  const projectText = (): Promise<string | undefined> =>
    textAtBase(root ?? '.', base, SETTINGS_NAME);
  const options = {
    root,
    checks: check,
    unsandboxed,
    share,
    services,
    network,
    projectText,
    usesProjectChecks: true,
  };
  const host = await asUsage(() => hostWithoutModel(options));
  if (hasTerminal) host.approver = { ...host.approver, allowUnsandboxed: askAtTerminal };
  await asUsage(() => assertChecks(host));
  const { checks = [], notices = [] } = (await host.checks?.()) ?? {};
  for (const notice of notices) stderr.line(notice, 'yellow');

  try {
    return await withoutChat(
      host,
      async ({ project, checker, executor }) => {
        const change = await asUsage(() => ofWorkingTree(project, base));
        if (change.parts.all.length === 0)
          stderr.line(`Nothing differs from ${base ?? 'HEAD'}, so only the checks run.`, 'yellow');
        const options = { minutes: flags.proofMinutes, findsCause: flags.findCause };
        const context = {
          checks,
          checker,
          executor: announcing(executor),
          allowsUnsandboxed: (reachesOut: boolean) => allowsUnsandboxed(host, signal, reachesOut),
          ignore: (await new Allowances(host).project()).ignore,
          signal,
        };
        signal.throwIfAborted();
        const proof = await withTrials(change, context, options, (setup) =>
          prove(change, setup, options, progressPrinter()),
        );
        signal.throwIfAborted();
        // A verdict on files that have changed since is stale, as it is for any other content.
        const isStale = proof.checks.some(({ status }) => status === 'stale');
        const verdict = verdictOf(checker.log.results(), checks, isStale ? '' : proof.content);
        stdout.line(
          json
            ? JSON.stringify(publicProof(proof))
            : `${verdictText(verdict)}\n${proofText(proof)}`,
        );
        return EXIT_STATUS[checksPass(proof) && meetsFlags(proof, flags) ? 'finished' : 'checks'];
      },
      async (lacks) => {
        stderr.line(`To give the checks what they need, pass ${flagsFor(lacks)}`, 'yellow');
        return false;
      },
    );
  } catch (error) {
    if (signal.aborted) return EXIT_STATUS.stopped;
    throw error;
  } finally {
    const told = await cleanUp(host).catch(traced('Cleaning up'));
    if (told) stderr.line(told, 'yellow');
  }
}
