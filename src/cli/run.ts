import { access, constants } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { diffText } from '../changes/diff-text';
import { answerIn } from '../chat/answer';
import { judgedFiles } from '../chat/turn-summary';
import type { Verdict } from '../checks/verdict';
import type { NodeOptions } from '../library/node-host';
import { eventsSoFar } from '../library/public-events';
import { publicProof } from '../library/public-proof';
import { resolveModelName } from '../model/config';
import { checksPass, type Proof } from '../proof/proof';
import { messageForTests, proofText } from '../proof/proof-text';
import { MAX_ATTEMPTS } from '../proof/ranking';
import type { Prover } from '../session/prover';
import type { Session } from '../session/session';
import { submit } from '../session/slash';
import { decode } from '../text/encoding';
import { attemptsEvent, runAttempts } from './attempts';
import { attachmentsIn } from './chat-mentions';
import { exportDraft, reviewDraft } from './draft';
import { asUsage, EXIT_STATUS, interruption, UsageError } from './exit';
import { type AgentFlags, optionsOf } from './flags';
import { Keyboard } from './keyboard';
import { printChat, printJson } from './printer';
import { hasTerminal, Prompter } from './prompter';
import { assertChecks, type ProofFlags, progressPrinter, refusalOf } from './prove';
import { tellOfProtection, withSessions } from './session';
import { stderr, stdout } from './terminal';

const MAX_ROUNDS_FOR_TESTS = 2;

export interface RunFlags extends AgentFlags, ProofFlags {
  prove?: boolean;
  attempts?: number;
  attemptModel?: string[];
  json?: boolean;
  draft?: boolean;
  patch?: string;
  resume?: string | boolean;
}

async function readTask(argument: string | undefined): Promise<string> {
  const isPiped = argument === '-' || (argument === undefined && !process.stdin.isTTY);
  const task = (isPiped ? decode(await buffer(process.stdin))?.text : argument)?.trim();
  if (!task) throw new UsageError('Give the task as an argument, or as text on standard input.');
  return task;
}

/** Returns the model of each attempt. */
function modelsOf({ attempts, attemptModel = [], model }: RunFlags): (string | undefined)[] {
  const length = attempts ?? Math.max(1, attemptModel.length);
  if (length > MAX_ATTEMPTS) throw new UsageError(`Give at most ${MAX_ATTEMPTS} attempts.`);
  if (attemptModel.length > length)
    throw new UsageError('More models are named than there are attempts.');
  return Array.from({ length }, (_, index) => attemptModel[index % attemptModel.length] ?? model);
}

function printLive({ chat, host }: Pick<Session, 'chat' | 'host'>, { json }: RunFlags): void {
  if (json) printJson(chat);
  else printChat(chat, { printsDiffs: !(host.approver instanceof Prompter) });
}

/** Runs every attempt, and goes on with the best as if it had been the only one. */
async function runBest(
  sessions: Session[],
  task: string,
  flags: RunFlags,
  signal: AbortSignal,
): Promise<Session> {
  const models = modelsOf(flags);
  const entrants = sessions.map((session, index) => ({
    session,
    model: resolveModelName(models[index]) ?? '',
  }));
  const ranked = await runAttempts(entrants, task, { signal, minutes: flags.proofMinutes });
  const best = sessions.find(({ chat }) => chat.id === ranked[0]?.chat) as Session;
  printLive(best, flags);
  if (flags.json) {
    const events = [attemptsEvent(ranked), ...eventsSoFar(best.chat)];
    for (const event of events) stdout.line(JSON.stringify(event));
    return best;
  }
  stdout.line(answerIn(best.chat.events));
  const files = best.host.approver instanceof Prompter ? [] : (best.draft.review?.files ?? []);
  for (const file of files) stderr.diff(diffText(file.view()));
  return best;
}

async function printProof(
  prover: Prover,
  { json, proofMinutes }: RunFlags,
): Promise<Proof | undefined> {
  const [change, print] = [await prover.ofWork(), progressPrinter()];
  const stopListening = prover.changed.add(
    () => prover.isUnderWay && prover.proof && print(prover.proof),
  );
  const proof = await prover
    .prove(async () => change, { minutes: proofMinutes })
    .finally(stopListening);
  if (proof && json) stdout.line(JSON.stringify({ type: 'proof', proof: publicProof(proof) }));
  else if (proof) stderr.line(proofText(proof));
  return proof;
}

const outcomeOf = ({ events }: Session['chat']) =>
  events.findLast((event) => event.type === 'end')?.outcome ?? 'finished';

/** Under `--strict`, the agent is sent the gaps for as long as it goes on changing something. */
async function proveWork(
  session: Pick<Session, 'chat' | 'prover' | 'send' | 'evidence'>,
  flags: RunFlags,
  signal: AbortSignal,
): Promise<Proof | undefined> {
  let proof = await printProof(session.prover, flags);
  for (let round = 0; flags.strict && proof && round < MAX_ROUNDS_FOR_TESTS; round++) {
    const message = messageForTests(proof);
    if (!message || !checksPass(proof) || signal.aborted) break;
    if (!flags.json) stderr.line(message.text, 'yellow');
    await session.send({ ...message, attachments: [] });
    if (
      outcomeOf(session.chat) !== 'finished' ||
      signal.aborted ||
      judgedFiles(session.chat.ledger.turn).length === 0 ||
      session.prover.isCurrent
    )
      break;
    proof = await printProof(session.prover, flags);
  }
  return proof;
}

/** Proves, exports or reviews what a turn has left, and gives the exit status. */
async function conclude(
  session: Pick<
    Session,
    'chat' | 'draft' | 'draftWork' | 'evidence' | 'host' | 'prover' | 'send' | 'checkNow'
  >,
  flags: RunFlags,
  signal: AbortSignal,
): Promise<number> {
  const { chat } = session;
  const first = chat.ledger.turn;
  const hasChanges = judgedFiles(first).length > 0;
  const isProved = flags.prove && hasChanges && outcomeOf(chat) === 'finished' && !signal.aborted;
  const proof = isProved ? await proveWork(session, flags, signal) : undefined;
  const outcome = outcomeOf(chat);
  // A later turn that changed nothing has no verdict of its own.
  let verdict: Verdict | undefined = proof ? session.evidence.verdict : first.verdict;
  if (flags.patch) verdict = await exportDraft(session, flags.patch);
  else if (!signal.aborted) verdict = await reviewDraft(session, signal, verdict);
  if (!verdict) return EXIT_STATUS.failed;
  if (signal.aborted || outcome !== 'finished') {
    return EXIT_STATUS[signal.aborted ? 'stopped' : outcome];
  }
  if (!(await session.host.checks?.())?.areWanted) return EXIT_STATUS.finished;
  if (!hasChanges) {
    stderr.line('Nothing changed, so the checks did not run.', 'yellow');
    return EXIT_STATUS.finished;
  }
  const refusal = proof && refusalOf(proof, flags);
  if (refusal) stderr.line(refusal, 'yellow');
  const isSound = !(flags.strict || flags.failOn) || (proof && checksPass(proof) && !refusal);
  return EXIT_STATUS[verdict.status === 'passed' && isSound ? 'finished' : 'checks'];
}

export async function run(argument: string | undefined, flags: RunFlags): Promise<number> {
  const { patch, yolo } = flags;
  tellOfProtection();
  if (flags.resume)
    throw new UsageError(
      'redline run always starts a new chat. To go on with one, use: redline --resume',
    );
  if ((flags.strict || flags.failOn) && !flags.prove)
    throw new UsageError(`${flags.strict ? '--strict' : '--fail-on'} judges a proof. Add --prove.`);
  const task = await readTask(argument);
  const models = modelsOf(flags);
  const compares = flags.attempts !== undefined || models.length > 1;
  const [draft, needsChecks] = [flags.draft || compares, flags.prove || compares];
  if (draft && !patch && !yolo && !hasTerminal) {
    throw new UsageError(
      'Nobody is there to review the draft. Add --patch FILE, or --yolo to apply it.',
    );
  }
  if (patch) await asUsage(() => access(dirname(resolve(patch)), constants.W_OK));
  const signal = interruption();
  const approver =
    hasTerminal && !yolo
      ? new Prompter(new Keyboard({ onInterrupt: () => process.emit('SIGINT') }))
      : undefined;
  const options: NodeOptions = {
    ...optionsOf({ ...flags, check: flags.check ?? (needsChecks ? ['auto'] : undefined) }),
    reviewMode: draft || patch ? 'draft' : 'step',
    reviewsDrafts: Boolean(patch || !yolo),
    approver,
  };

  return withSessions(options, models, async (sessions) => {
    const only = sessions[0] as Session;
    if (needsChecks) await assertChecks(only.host);
    if (!compares) printLive(only, flags);
    if (signal.aborted) return EXIT_STATUS.stopped;
    signal.addEventListener('abort', () => sessions.map((session) => session.stop()));
    if (compares) return conclude(await runBest(sessions, task, flags, signal), flags, signal);
    await submit(only, task, await attachmentsIn(task, only, signal, { onlyFiles: true }));
    return conclude(only, flags, signal);
  }).finally(() => approver?.keyboard.close());
}
