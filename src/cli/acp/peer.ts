import type {
  AgentContext,
  ClientCapabilities,
  PermissionOption,
  RequestPermissionRequest,
  SessionUpdate,
  ToolCallContent,
  ToolCallUpdate,
} from '@agentclientprotocol/sdk';
import { untilAborted } from '../../util/async';
import { redactValue } from '../../util/secrets/redact';
import { fenced } from '../../util/text';
import { traced } from '../../util/trace';

/** Editors read Markdown, so the text is fenced to keep it plain. */
export function plainText(text: string, language?: string): ToolCallContent {
  return { type: 'content', content: { type: 'text', text: fenced(text, language) } };
}

/** The editor at the other end, as one chat sees it. */
export class Peer {
  constructor(
    private readonly client: AgentContext,
    readonly sessionId: string,
    readonly can: ClientCapabilities,
  ) {}

  tell(update: SessionUpdate): void {
    const params = { sessionId: this.sessionId, update: redactValue(update) };
    void this.client.notify('session/update', params).catch(traced('Updating the editor'));
  }

  /** Returns the id of the option that was chosen, or undefined after a cancel. */
  async choose(
    toolCall: ToolCallUpdate,
    options: PermissionOption[],
    signal: AbortSignal,
  ): Promise<string | undefined> {
    // Some editors show only the call, and not what comes with the question.
    this.tell({ sessionUpdate: 'tool_call_update', ...toolCall, status: 'pending' });
    const params: RequestPermissionRequest = redactValue({
      sessionId: this.sessionId,
      toolCall,
      options,
    });
    const asking = this.client.request('session/request_permission', params);
    const answer = await untilAborted(asking, signal).catch((error) => {
      if (!signal.aborted) throw error;
    });
    return answer?.outcome.outcome === 'selected' ? answer.outcome.optionId : undefined;
  }

  async readBuffer(path: string): Promise<string> {
    return (await this.client.request('fs/read_text_file', { sessionId: this.sessionId, path }))
      .content;
  }

  async writeBuffer(path: string, content: string): Promise<void> {
    await this.client.request('fs/write_text_file', { sessionId: this.sessionId, path, content });
  }
}
