import { SETTINGS_NAME } from '../checks/project-settings';
import { verdictText } from '../checks/verdict-text';
import { flagsFor } from '../exec/grants';
import { cleanUp } from '../host/clean-up';
import type { Host } from '../host/host';
import { proveWithoutChat } from '../host/without-chat';
import { hostWithoutModel } from '../library/node-host';
import { publicProof } from '../library/public-proof';
import { Boundary } from '../policy/boundary';
import { textAtBase } from '../project/git-diff';
import { workingChanges } from '../project/working-changes';
import { FAIL_KINDS, type FailKind, failKindsOf } from '../proof/gaps';
import { checksPass, type Proof } from '../proof/proof';
import { proofLine, proofText } from '../proof/proof-text';
import type { WorkingChanges } from '../proof/provable';
import { joinLines } from '../util/text';
import { traced } from '../util/trace';
import { rootDir } from '../workspace/workspace';
import { annotate, writeSummary } from './actions';
import { asUsage, EXIT_STATUS, interruption, UsageError } from './exit';
import type { GrantFlags } from './flags';
import { Keyboard } from './keyboard';
import { hasTerminal, Prompter } from './prompter';
import { isInActions, stderr, stdout } from './terminal';

const LOG_EVERY_MS = 5000;

export interface ProofFlags {
  proofMinutes?: number;
  strict?: boolean;
  failOn?: FailKind[];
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

/** The returned function counts the marks as they arrive: each on a terminal, and now and then in a job's log. */
export function progressPrinter(): (proof: Proof) => void {
  const everyMs = process.stderr.isTTY ? 0 : LOG_EVERY_MS;
  let shown = { line: '', at: 0 };
  return (proof) => {
    const line = `Proving: ${proofLine(proof)}`;
    if (line === shown.line || Date.now() - shown.at < everyMs) return;
    if (process.stderr.isTTY || isInActions()) stderr.line(line, 'dim');
    shown = { line, at: Date.now() };
  };
}

function failingKinds({ strict, failOn = [] }: ProofFlags): readonly FailKind[] {
  return strict ? FAIL_KINDS : failOn;
}

/** Says what the proof has that the flags refuse, if anything. */
export function refusalOf(proof: Proof, flags: ProofFlags): string | undefined {
  const refused = failKindsOf(proof).filter((kind) => failingKinds(flags).includes(kind));
  if (refused.length === 0) return undefined;
  return `The proof fails ${flags.strict ? '--strict ' : ''}on: ${refused.join(', ')}.`;
}

/** The keyboard is taken only for the question, since nothing else here reads it. */
export function askAtTerminal(signal: AbortSignal, reachesOut?: boolean): Promise<boolean> {
  const keyboard = new Keyboard({ onInterrupt: () => process.emit('SIGINT') });
  return new Prompter(keyboard).allowUnsandboxed(signal, reachesOut).finally(keyboard.close);
}

/** The proof takes the project's settings from the base, so a change to them alters no check of its own. */
function withSettingsLeftOut({ changes, leftOut }: WorkingChanges): WorkingChanges {
  const others = changes.filter(({ path }) => path !== SETTINGS_NAME);
  if (others.length === changes.length) return { changes, leftOut };
  const reason = 'It sets up Redline, which has used the settings from before this change.';
  return { changes: others, leftOut: [...leftOut, { path: SETTINGS_NAME, reason }] };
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
    const boundary = await Boundary.load(host.workspace, true);
    const proved = await proveWithoutChat(host, {
      checks,
      async find() {
        const found = await asUsage(() => workingChanges(host.workspace, boundary, base));
        if (found.changes.length === 0)
          stderr.line(`Nothing differs from ${base ?? 'HEAD'}, so only the checks run.`, 'yellow');
        return withSettingsLeftOut(found);
      },
      boundary,
      isReadByModel: false,
      options: { minutes: flags.proofMinutes, findsCause: flags.findCause },
      signal,
      onLacks: (lacks) =>
        stderr.line(`To give the checks what they need, pass ${flagsFor(lacks)}`, 'yellow'),
      onCheck: (title) => stderr.line(`● ${title}`, 'dim'),
      onProgress: progressPrinter(),
    });
    const { proof, verdict } = proved;
    const [text, refusal] = [
      `${verdictText(verdict)}\n${proofText(proof)}`,
      refusalOf(proof, flags),
    ];
    const forPeople = json ? stderr : stdout;
    forPeople.line(text);
    if (json) stdout.line(JSON.stringify(publicProof(proof)));
    if (refusal) stderr.line(refusal, 'yellow');
    if (isInActions()) {
      annotate(forPeople, proved, failingKinds(flags), rootDir(host.workspace));
      await writeSummary(proved, joinLines(text, refusal), refusal !== undefined);
    }
    return EXIT_STATUS[checksPass(proof) && !refusal ? 'finished' : 'checks'];
  } catch (error) {
    if (signal.aborted) return EXIT_STATUS.stopped;
    throw error;
  } finally {
    const told = await cleanUp(host).catch(traced('Cleaning up'));
    if (told) stderr.line(told, 'yellow');
  }
}
