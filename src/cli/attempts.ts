import { availableParallelism } from 'node:os';
import { publicProof } from '../library/public-proof';
import { proofLine } from '../proof/proof-text';
import { type Contender, costText, othersText } from '../proof/ranking';
import { compareAttempts, type Entrant } from '../session/attempts';
import { type SlashTarget, submit } from '../session/slash';
import { mapConcurrently } from '../util/async';
import { oneLine } from '../util/text';
import { stderr } from './terminal';

type ChatEntrant = Entrant & { session: SlashTarget };

function tableOf(ranked: Contender[]): string {
  const rows = [
    ['Attempt', 'Model', 'Checks', "Others' tests", 'Warnings', 'Lines', 'Cost'],
    ...ranked.map((one) =>
      [
        one.number,
        one.model,
        one.status,
        othersText(one),
        one.warnings.length,
        one.lines,
        costText(one),
      ].map(String),
    ),
  ];
  const widthOf = (column: number): number =>
    Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const lines = rows.flatMap((row, index) => {
    const { fault, proof, reason } = ranked[index - 1] ?? {};
    const notes = [
      fault,
      proof && proofLine(proof),
      reason && `Why it ranks above the next: ${reason}`,
    ].flatMap((note) => (note ? `  ${note}` : []));
    return [
      row
        .map((cell, column) => cell.padEnd(widthOf(column)))
        .join('  ')
        .trimEnd(),
      ...notes,
    ];
  });
  return lines.join('\n');
}

export function attemptsEvent(ranked: Contender[]): object {
  return {
    type: 'attempts',
    attempts: ranked.map(({ proof, ...rest }) => ({ ...rest, proof: proof && publicProof(proof) })),
  };
}

/** Runs the task in each chat, and prints how they compare. The best is first. */
export async function runAttempts(
  entrants: ChatEntrant[],
  task: string,
  { signal, minutes }: { signal: AbortSignal; minutes: number | undefined },
): Promise<Contender[]> {
  // A person can answer only one attempt at a time.
  const isAsked = entrants[0]?.session.host.settings().answers === 'person';
  const attempt = async ([index, { session }]: [number, ChatEntrant]): Promise<void> => {
    const stopListening = session.chat.onEvent.add(
      (event) =>
        event.type === 'call' && stderr.line(`[${index + 1}] ${oneLine(event.title, 200)}`, 'dim'),
    );
    if (!signal.aborted) await submit(session, task).finally(stopListening);
  };
  await mapConcurrently([...entrants.entries()], attempt, isAsked ? 1 : availableParallelism());
  stderr.line('Comparing the attempts.', 'dim');
  const ranked = await compareAttempts(entrants, signal, { minutes });
  stderr.line(tableOf(ranked));
  for (const { number, chat, status } of ranked.slice(1)) {
    if (status !== 'unchanged')
      stderr.line(`Attempt ${number} is kept. To review it: redline --resume ${chat}`, 'dim');
  }
  return ranked;
}
