import type { JSX } from 'preact';
import { isAccepted, STATE_WORDS } from '../../chat/state';
import { STATUS_WORDS } from '../../checks/verdict-text';
import { takenOut, testableLines } from '../../proof/gaps';
import { proofLine } from '../../proof/proof-text';
import { type Contender, costText, othersText } from '../../proof/ranking';
import { Button, LinkButton } from '../controls';
import { post } from '../host';
import type { AttemptView } from '../protocol';
import { visible } from '../visible';

function testedIn({ proof }: Contender): string {
  const marks = proof ? [...testableLines(proof), ...takenOut(proof)] : [];
  return marks.length > 0
    ? `${marks.filter(({ status }) => status === 'tested').length} of ${marks.length}`
    : '–';
}

function Name({ chat, number }: AttemptView): JSX.Element {
  return <LinkButton label={`Attempt ${number}`} onClick={() => post('openAttempt', { chat })} />;
}

const wordsOf = ({ state }: AttemptView): string => (state ? STATE_WORDS[state] : 'Deleted');

function Progress({ attempts }: { attempts: AttemptView[] }): JSX.Element {
  return (
    <ul class="progress">
      {attempts.map((one) => (
        <li key={one.chat}>
          <Name {...one} />
          <span class="grow clipped">{visible(one.activity ?? wordsOf(one))}</span>
        </li>
      ))}
    </ul>
  );
}

function Ranking({ attempts }: { attempts: (AttemptView & { ranked: Contender })[] }): JSX.Element {
  const reason = attempts[0]?.ranked.reason;
  return (
    <>
      <table>
        <thead>
          <tr>
            {['Best first', 'Checks', 'Tested', 'Lines'].map((heading) => (
              <th key={heading} scope="col">
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {attempts.map((one) => (
            <tr key={one.chat}>
              <th scope="row">
                <Name {...one} />
                {!/^(ready|failing|done)$/.test(one.state ?? '') && (
                  <p class="muted">{wordsOf(one)}</p>
                )}
              </th>
              <td>
                {one.ranked.status === 'unchanged' ? 'No change' : STATUS_WORDS[one.ranked.status]}
              </td>
              <td>{testedIn(one.ranked)}</td>
              <td>{one.ranked.lines}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {reason && (
        <p class="padded">{visible(`Attempt ${attempts[0]?.number} is first. ${reason}`)}</p>
      )}
      <details class="padded">
        <summary>Details</summary>
        {attempts.map(({ ranked: one }) => (
          <p key={one.chat} class="finding-line">
            <strong>Attempt {one.number}</strong>{' '}
            {visible(
              [
                one.fault,
                one.proof && proofLine(one.proof),
                `Others' tests: ${othersText(one)}`,
                ...one.warnings.slice(0, 2),
                one.reason,
                one.model,
                costText(one),
              ]
                .filter(Boolean)
                .join(' · '),
            )}
          </p>
        ))}
      </details>
    </>
  );
}

/** Shows how each attempt stands and, once they are compared, which is best. */
export function AttemptsCard({
  attempts,
  isBusy,
}: {
  attempts: AttemptView[];
  isBusy: boolean;
}): JSX.Element {
  const ranked = attempts.flatMap((one) => (one.ranked ? { ...one, ranked: one.ranked } : []));
  const [best] = ranked;
  const isChosen = attempts.some(({ state }) => state && isAccepted(state));
  const canGoOn = !isChosen && attempts.some(({ isUnfinished }) => isUnfinished);
  return (
    <section class="card attempts" aria-label="Attempts">
      {best ? <Ranking attempts={ranked} /> : <Progress attempts={attempts} />}
      {!isBusy && (
        <p class="padded row spread">
          {best && !isChosen && (
            <Button
              primary
              label={`Review attempt ${best.number}`}
              onClick={() => post('openAttempt', { chat: best.chat })}
            />
          )}
          {canGoOn && (
            <Button
              primary={!best}
              label="Continue"
              onClick={() => post('runAttempts', { goesOn: true })}
            />
          )}
          {!best && !isChosen && (
            <Button
              primary={!canGoOn}
              label="Rank them"
              onClick={() => post('runAttempts', { goesOn: false })}
            />
          )}
          <LinkButton label="Diff two attempts" onClick={() => post('diffAttempts', {})} />
          <LinkButton
            label={isChosen ? 'Dismiss the rest' : 'Dismiss the attempts'}
            onClick={() => post('dismissAttempts', {})}
          />
        </p>
      )}
    </section>
  );
}
