import type { JSX } from 'preact';
import type { Item } from '../../chat/transcript';
import { describeChanges, describeVerification } from '../../chat/turn-summary';
import { Button, Icon } from '../controls';
import { FileLink } from '../file-link';
import { post } from '../host';

type End = Extract<Item, { kind: 'end' }>;

const FIXES: Record<string, [label: string, fix: () => void]> = {
  key: ['Enter key', () => post('enterKey', {})],
  url: ['Change server', () => post('openSetup', { atCurrentServer: false })],
  model: ['Choose model', () => post('openSetup', { atCurrentServer: true })],
  quota: ['Choose model', () => post('openSetup', { atCurrentServer: false })],
};
const VERIFICATION_ICONS = { passed: 'pass', failed: 'error', unchecked: 'warning', unchanged: '' };
const MAX_LISTED_FILES = 12;

function Changes({ summary }: Pick<End, 'summary'>): JSX.Element {
  const { files, verification } = summary;
  return (
    <div class="summary">
      <p>
        <Icon name="files" />
        <span class="file-list">
          {describeChanges(summary)}:
          {files.slice(0, MAX_LISTED_FILES).map((path) => (
            <FileLink key={path} path={path}>
              {path}
            </FileLink>
          ))}
          {files.length > MAX_LISTED_FILES && '…'}
        </span>
      </p>
      <p class={verification}>
        <Icon name={VERIFICATION_ICONS[verification]} />
        <span>{describeVerification(summary)}</span>
      </p>
    </div>
  );
}

/** `canAct` is false once the chat has moved on. */
export function TurnEnd({ end, canAct }: { end: End; canAct: boolean }): JSX.Element {
  const { outcome, summary } = end;
  const fix = FIXES[end.fault ?? ''];
  const resume = (): void => post('resume', {});
  return (
    <>
      {summary.files.length > 0 && <Changes summary={summary} />}
      {outcome !== 'finished' && (
        <div
          class={outcome === 'failed' ? 'problem' : 'muted'}
          role={outcome === 'failed' && canAct ? 'alert' : undefined}
        >
          {end.message ?? 'Stopped.'}
        </div>
      )}
      {canAct && end.offersPlan && (
        <div class="row">
          <Button primary label="Carry out this plan" onClick={() => post('carryOutPlan', {})} />
        </div>
      )}
      {canAct && outcome !== 'finished' && (
        <div class="row">
          {fix && <Button primary label={fix[0]} onClick={fix[1]} />}
          <Button
            primary={!fix}
            label={outcome === 'failed' ? 'Try again' : 'Continue'}
            onClick={resume}
          />
        </div>
      )}
    </>
  );
}
