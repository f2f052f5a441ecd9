import type { JSX } from 'preact';
import { STATUS_WORDS } from '../../checks/verdict-text';
import { proofLine } from '../../proof/proof-text';
import { type Contender, costText, othersText } from '../../proof/ranking';
import { Button, LinkButton } from '../controls';
import { post } from '../host';
import { visible } from '../visible';

const COLUMNS: [heading: string, cell: (one: Contender) => string | number][] = [
  ['Checks', ({ status }) => (status === 'unchanged' ? 'No change' : STATUS_WORDS[status])],
  ["Others' tests", othersText],
  ['Lines', ({ lines }) => lines],
];

/** Shows the attempts as they were when they ended, the best first. */
export function AttemptsCard({ ranked }: { ranked: Contender[] }): JSX.Element {
  return (
    <section class="card attempts" aria-label="Attempts">
      <table>
        <thead>
          <tr>
            <th scope="col">No.</th>
            {COLUMNS.map(([heading]) => (
              <th key={heading} scope="col">
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        {ranked.map((one, index) => (
          <tbody key={one.chat}>
            <tr>
              <th scope="row">{one.number}</th>
              {COLUMNS.map(([heading, cell]) => (
                <td key={heading}>{cell(one)}</td>
              ))}
            </tr>
            <tr>
              <td colSpan={COLUMNS.length + 1}>
                {[
                  one.fault,
                  one.proof && proofLine(one.proof),
                  ...one.warnings.slice(0, 2),
                  one.reason && `Why it ranks above the next: ${one.reason}`,
                ].map((text) => text && <p key={text}>{visible(text)}</p>)}
                <p class="muted">{visible(`${one.model} · ${costText(one)}`)}</p>
                <Button
                  primary={index === 0}
                  label={`Review attempt ${one.number}`}
                  onClick={() => post('openAttempt', { chat: one.chat })}
                />
              </td>
            </tr>
          </tbody>
        ))}
      </table>
      <p class="padded">
        <LinkButton label="Dismiss the attempts" onClick={() => post('dismissAttempts', {})} />
      </p>
    </section>
  );
}
