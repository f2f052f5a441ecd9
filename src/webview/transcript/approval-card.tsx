import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { ApprovalRequest } from '../../policy/approver';
import { Button, Field, LinkButton, Warning } from '../controls';
import { post } from '../host';
import { visible } from '../review/hunk';

const QUESTIONS = {
  command: 'Run this command?',
  tool: 'Call this tool?',
  server: 'Start this MCP server?',
};

function Always({ id, suggested }: { id: string; suggested: string }): JSX.Element {
  const [prefix, setPrefix] = useState(suggested);
  const allow = (scope: 'chat' | 'workspace') => () =>
    post('answer', { id, approved: true, always: { prefix, scope } });
  return (
    <details class="always">
      <summary>Always allow…</summary>
      <div class="row">
        <span class="muted">Whatever starts with:</span>
        <Field label="Prefix" value={prefix} onInput={setPrefix} />
        <Button label="In this chat" disabled={!prefix.trim()} onClick={allow('chat')} />
        <Button label="In this workspace" disabled={!prefix.trim()} onClick={allow('workspace')} />
      </div>
    </details>
  );
}

export function Approval({ request }: { request: ApprovalRequest }): JSX.Element {
  const { id, kind, subject, prefix, unsaved } = request;
  const [reason, setReason] = useState('');
  return (
    <>
      <div class="padded">
        <strong>{QUESTIONS[kind]}</strong> <span class="muted">{request.reason}</span>
      </div>
      <pre class="output subject">{visible(subject)}</pre>
      {unsaved.length > 0 && (
        <div>
          <Warning text={`It will not see the unsaved changes in ${unsaved.join(', ')}.`} />
          <div class="always">
            <LinkButton label="Save files" onClick={() => post('saveFiles', {})} />
          </div>
        </div>
      )}
      <div class="actions">
        <Button primary label="Accept" onClick={() => post('answer', { id, approved: true })} />
        <Button
          label="Reject"
          onClick={() =>
            post('answer', { id, approved: false, reason: reason.trim() || undefined })
          }
        />
        <Field label="Reason (optional)" value={reason} onInput={setReason} />
      </div>
      {prefix && <Always id={id} suggested={prefix} />}
    </>
  );
}
