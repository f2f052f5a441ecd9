import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { ApprovalRequest } from '../policy/reviewer';
import { Button, Field } from './controls';
import { post } from './host';
import { visible } from './hunk';

const QUESTIONS = {
  command: 'Run this command?',
  tool: 'Call this tool?',
  server: 'Start this MCP server?',
};

export function Approval({ request }: { request: ApprovalRequest }): JSX.Element {
  const { id, kind, subject } = request;
  const [reason, setReason] = useState('');
  return (
    <>
      <div class="padded">
        <strong>{QUESTIONS[kind]}</strong> <span class="muted">{request.reason}</span>
      </div>
      <pre class="output subject">{visible(subject)}</pre>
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
    </>
  );
}
