import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { ApprovalPrompt } from '../../policy/approver';
import { isWholeLine } from '../../policy/ruling';
import { oneLine } from '../../util/text';
import { Answers } from '../answers';
import { Button, Field, LinkButton, Warning } from '../controls';
import { post } from '../host';
import { useUnsent } from '../unsent';
import { visible } from '../visible';

const QUESTIONS = {
  command: 'Run this command?',
  tool: 'Call this tool?',
  server: 'Start this MCP server?',
  site: 'Fetch this page?',
  grant: 'Allow this in this workspace?',
  settings: "Use this project's settings?",
  file: 'Let the agent read this file?',
};

function Always({ id, suggested }: { id: string; suggested: string[] }): JSX.Element {
  const [rules, setRules] = useState(suggested);
  const allow = (scope: 'chat' | 'workspace') => () =>
    post('answer', { id, approved: true, always: { rules, scope } });
  const isExact = isWholeLine(suggested);
  const isBlank = rules.some((rule) => !rule.trim());
  return (
    <details class="always">
      <summary>Always allow…</summary>
      <div class="row">
        <span class="muted">{isExact ? 'Exactly this command.' : 'Whatever starts with:'}</span>
        {!isExact &&
          rules.map((rule, index) => (
            <Field
              key={suggested[index]}
              label={rules.length > 1 ? `Prefix ${index + 1}` : 'Prefix'}
              value={rule}
              onInput={(text) => setRules(rules.with(index, text))}
            />
          ))}
      </div>
      <div class="row">
        <Button label="In this chat" disabled={isBlank} onClick={allow('chat')} />
        <Button label="In this workspace" disabled={isBlank} onClick={allow('workspace')} />
      </div>
    </details>
  );
}

export function Approval({ request }: { request: ApprovalPrompt }): JSX.Element {
  const { id, kind, subject, objections = [], allowRules, scripts = [], unsaved } = request;
  const [reason, setReason] = useUnsent(`reason ${id}`);
  const answer = (approved: boolean): void => {
    post('answer', { id, approved, reason: (!approved && reason.trim()) || undefined });
    setReason('');
  };
  return (
    <>
      <div class="padded">
        <strong>{QUESTIONS[kind]}</strong> <span class="muted">{request.reason}</span>
      </div>
      <pre class="output subject">{visible(subject)}</pre>
      {objections.map(({ part, why }) => (
        <p key={part + why} class="padded objection">
          {part !== subject.trim() && <code>{visible(oneLine(part, 200))}</code>} {why}
        </p>
      ))}
      {scripts.map(({ name, text }) => (
        <div key={name}>
          <div class="padded muted">{name}</div>
          <pre class="output">{visible(text)}</pre>
        </div>
      ))}
      {unsaved.length > 0 && (
        <div>
          <Warning text={`It will not see the unsaved changes in ${unsaved.join(', ')}.`} />
          <div class="always">
            <LinkButton label="Save files" onClick={() => post('saveFiles', {})} />
          </div>
        </div>
      )}
      <Answers>
        <Button primary label="Accept" onClick={() => answer(true)} />
        <Button label="Reject" onClick={() => answer(false)} />
        <Field
          label="Reason (optional)"
          placeholder="Reason; Enter rejects"
          value={reason}
          onInput={setReason}
          onEnter={() => reason.trim() && answer(false)}
        />
      </Answers>
      {allowRules && kind !== 'site' && <Always id={id} suggested={allowRules} />}
      {allowRules && kind === 'site' && (
        <div class="always">
          <LinkButton
            label="Always allow this host in this workspace"
            onClick={() =>
              post('answer', {
                id,
                approved: true,
                always: { rules: allowRules, scope: 'workspace' },
              })
            }
          />
        </div>
      )}
    </>
  );
}
