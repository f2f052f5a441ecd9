import type { JSX } from 'preact';
import { titleOf } from '../../checks/check';
import type { FoundChecks } from '../../checks/find/find';
import { Button, LinkButton, Warning } from '../controls';
import { post } from '../host';
import { visible } from '../visible';

/** This offer is made once for a workspace. Nothing waits for the answer. */
export function ChecksOffer({ found: { checks, leftOut } }: { found: FoundChecks }): JSX.Element {
  return (
    <section class="card offer" aria-label="Checks">
      <p class="padded">
        <strong>Let Redline check the agent's work?</strong>{' '}
        <span class="muted">
          It runs {checks.length > 0 ? 'these' : 'the checks that you choose'}, without asking,
          whenever the agent finishes.
        </span>
      </p>
      {checks.length > 0 && (
        <pre class="output subject">{visible(checks.map(titleOf).join('\n'))}</pre>
      )}
      {leftOut.map((text) => (
        <Warning key={text} text={visible(text)} />
      ))}
      <div class="actions">
        {checks.length > 0 && (
          <Button primary label="Use these checks" onClick={() => post('useChecks', { checks })} />
        )}
        <Button label="Edit…" onClick={() => post('chooseChecks', {})} />
        <LinkButton label="No checks" onClick={() => post('useChecks', { checks: [] })} />
      </div>
    </section>
  );
}
