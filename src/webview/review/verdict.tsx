import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { FailingTest } from '../../checks/check';
import { type CheckVerdict, type Status, showsFailure, type Verdict } from '../../checks/verdict';
import { beforeText, STATUS_WORDS, verdictParts, wasFailing } from '../../checks/verdict-text';
import { Icon, IconButton, LinkButton } from '../controls';
import { FileLink, linkFiles } from '../file-link';
import { post } from '../host';
import { visible } from '../visible';

const ICONS: Record<Status, string> = {
  passed: 'pass',
  failed: 'error',
  unverified: 'warning',
  stale: 'history',
};
const FIRST_FAILURES = 3;

/** Shows the verdict, the command, the counts and the time. */
export function VerdictLine({ verdict }: { verdict: Verdict }): JSX.Element {
  const { status, checks } = verdict;
  const { command, figures } = verdictParts(verdict);
  const file = checks[0]?.result?.outputFile;
  return (
    <p class={`verdict ${status ?? 'unverified'}`}>
      <Icon name={status ? ICONS[status] : 'warning'} />
      <strong>{status ? STATUS_WORDS[status] : 'Not checked'}</strong>
      <span class="grow clipped" title={visible([command, ...figures].filter(Boolean).join(' · '))}>
        {command && ' · '}
        {command && <code>{visible(command)}</code>}
        {figures.map((figure) => ` · ${figure}`)}
      </span>
      {file && (
        <IconButton
          icon="output"
          label={`Full output of ${checks[0]?.command}`}
          onClick={() => post('openOutput', { file })}
        />
      )}
    </p>
  );
}

function Failure({ test, isOld }: { test: FailingTest; isOld: boolean }): JSX.Element {
  const { name, message, path, line } = test;
  return (
    <li>
      {path ? (
        <FileLink path={path} line={line}>
          {visible(name)}
        </FileLink>
      ) : (
        visible(name)
      )}
      {isOld && <span class="muted"> failed before</span>}
      {message && <pre>{visible(message.split('\n').slice(0, 4).join('\n'))}</pre>}
    </li>
  );
}

/** Offers what only the user can settle about a check. */
function Remedies({ check }: { check: CheckVerdict }): JSX.Element {
  const { command, folder, status, result, before } = check;
  const parts = status === 'stale' ? [] : (result?.altered ?? []);
  return (
    <>
      {parts.length > 0 && (
        <LinkButton
          label="Confirm the new check"
          onClick={() => post('confirmChecks', { parts })}
        />
      )}
      {showsFailure(check) && before?.failed && result?.source === 'redline' && (
        <LinkButton
          label="Stop using this check"
          onClick={() => post('dropCheck', { command, folder })}
        />
      )}
    </>
  );
}

function Why({ check, isLive }: { check: CheckVerdict; isLive: boolean }): JSX.Element {
  const [showsAll, setShowsAll] = useState(false);
  const result = showsFailure(check) ? check.result : undefined;
  const failures = (result?.failures ?? [])
    .map((test) => ({ test, isOld: wasFailing(test, check) }))
    .sort((a, b) => Number(a.isOld) - Number(b.isOld));
  const shown = showsAll ? failures : failures.slice(0, FIRST_FAILURES);
  const sentences = [beforeText(check), check.reason].filter(Boolean).join(' ');
  return (
    <div class="why-verdict">
      {shown.length > 0 && (
        <ul aria-label="Failing tests">
          {shown.map((failure, index) => (
            <Failure key={index} {...failure} />
          ))}
        </ul>
      )}
      {shown.length < failures.length && (
        <LinkButton label={`Show all ${failures.length}`} onClick={() => setShowsAll(true)} />
      )}
      {result?.tail && (
        <pre>{linkFiles(visible(result.tail.split('\n').slice(-8).join('\n')))}</pre>
      )}
      {sentences && <p class="muted">{sentences}</p>}
      {isLive && <Remedies check={check} />}
    </div>
  );
}

/** Shows the details of a verdict: each check if there are several, and why any did not pass. */
export function VerdictDetails({
  verdict: { checks },
  isLive = true,
}: {
  verdict: Verdict;
  isLive?: boolean;
}): JSX.Element {
  return (
    <div class="verdict-details">
      {checks.map((check, index) => (
        <div key={index}>
          {checks.length > 1 && <VerdictLine verdict={{ status: check.status, checks: [check] }} />}
          <Why check={check} isLive={isLive} />
        </div>
      ))}
    </div>
  );
}
