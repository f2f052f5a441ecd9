import { ChatStore } from '../chat/store';
import { checksPass, hasGaps, type Proof } from '../checks/proof/proof';
import { proofLine, proofText } from '../checks/proof/proof-text';
import { verdictText } from '../checks/verdict-text';
import { hostWithoutModel } from '../library/node-host';
import { publicProof } from '../library/public-proof';
import { cleanUp } from '../session/clean-up';
import type { Host } from '../session/host';
import { ofWorkingTree, type Provable } from '../session/proof/provable';
import type { ProofOptions } from '../session/proof/prover';
import { Session } from '../session/session';
import { removeTree } from '../util/remove-tree';
import { traced } from '../util/trace';
import { asUsage, EXIT_STATUS, interruption, UsageError } from './exit';
import { Keyboard } from './keyboard';
import { hasTerminal, Prompter } from './prompter';
import { stderr, stdout } from './terminal';

export interface ProofFlags {
  proofMinutes?: number;
}

interface ProveFlags extends ProofFlags {
  root?: string;
  base?: string;
  check?: string[];
  strict?: boolean;
  findCause?: boolean;
  unsandboxed?: boolean;
  json?: boolean;
}

export async function assertChecks(host: Host): Promise<void> {
  const { checks = [], notices = [] } = (await host.checks?.()) ?? {};
  if (checks.length === 0) throw new UsageError(notices.join('\n'));
}

/** On a terminal, each mark is counted as it arrives. Undefined if it was interrupted. */
export async function gatherProof(
  { prover }: Session,
  change: Provable,
  options: ProofOptions,
): Promise<Proof | undefined> {
  let shown = '';
  const stopListening = prover.changed.add(() => {
    const line = prover.isUnderWay && prover.proof ? `Proving: ${proofLine(prover.proof)}` : shown;
    if (line !== shown && process.stderr.isTTY) stderr.line(line, 'dim');
    shown = line;
  });
  return prover.prove(async () => change, options).finally(stopListening);
}

/** The keyboard is taken only for the question, since nothing else here reads it. */
function askAtTerminal(signal: AbortSignal): Promise<boolean> {
  const keyboard = new Keyboard({ onInterrupt: () => process.emit('SIGINT') });
  return new Prompter(keyboard).allowUnsandboxed(signal).finally(keyboard.close);
}

export async function prove(flags: ProveFlags): Promise<number> {
  const { root, base, check = ['auto'], strict, json, unsandboxed } = flags;
  const signal = interruption();
  const host = await asUsage(() => hostWithoutModel({ root, checks: check, unsandboxed }));
  if (hasTerminal) host.approver = { ...host.approver, allowUnsandboxed: askAtTerminal };

  await assertChecks(host);
  for (const notice of (await host.checks?.())?.notices ?? []) stderr.line(notice, 'yellow');
  const session = new Session(host, new ChatStore(host.home, host.workspace.roots).open());
  signal.addEventListener('abort', () => session.stop());
  session.chat.onEvent.add(
    (event) => event.type === 'call' && stderr.line(`● ${event.title}`, 'dim'),
  );
  try {
    const change = await asUsage(() => ofWorkingTree(session, base));
    if (change.parts.all.length === 0)
      stderr.line(`Nothing differs from ${base ?? 'HEAD'}, so only the checks run.`, 'yellow');
    const options = { minutes: flags.proofMinutes, findsCause: flags.findCause };
    const proof = signal.aborted ? undefined : await gatherProof(session, change, options);
    if (!proof) return EXIT_STATUS.stopped;
    if (json) stdout.line(JSON.stringify(publicProof(proof)));
    else stdout.line(`${verdictText(session.evidence.verdict)}\n${proofText(proof)}`);
    return EXIT_STATUS[checksPass(proof) && !(strict && hasGaps(proof)) ? 'finished' : 'checks'];
  } finally {
    await session.close();
    await removeTree(session.chat.folder);
    const told = await cleanUp(host).catch(traced('Cleaning up'));
    if (told) stderr.line(told, 'yellow');
  }
}
