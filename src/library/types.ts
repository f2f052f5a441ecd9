// The public types. They import nothing, so that they stay put when the inside changes.

export type Outcome = 'finished' | 'stopped' | 'limit' | 'stuck' | 'failed';

export interface Usage {
  inputTokens: number;
  outputTokens: number;
  cachedTokens: number;
  /** The cost is in US dollars, and is set where the price is known. */
  cost?: number;
}

export interface RunResult {
  outcome: Outcome;
  /** The model's last reply. */
  answer: string;
  /** Why the run did not finish. */
  message?: string;
  changedFiles: string[];
  /** The verdict on the changed content. An unverified or stale result is `unchecked`. */
  verification: 'passed' | 'failed' | 'unchecked' | 'unchanged';
  /** The named checks or, with none named, those that the model ran. Empty if nothing changed. */
  checks: {
    command: string;
    status: 'passed' | 'failed' | 'unverified' | 'stale';
    /** Why the check is not a plain pass or failure. */
    reason?: string;
  }[];
  usage: Usage;
}

export interface Finding {
  path: string;
  line: number;
  severity: 'high' | 'medium' | 'low';
  message: string;
}

/** Later versions may add fields and types of event; ignore those that you do not know. */
export type AgentEvent =
  | { type: 'start'; version: 1; chat: string }
  | { type: 'text'; delta: string }
  | { type: 'reply'; text: string; usage?: Usage }
  | { type: 'tool_call'; id: string; name: string; arguments: string }
  | { type: 'decision'; id: string; allowed: boolean; by: 'policy' | 'user' | 'yolo'; rule: string }
  | { type: 'diff'; id: string; diff: string }
  | { type: 'applied'; id: string; files: string[] }
  | {
      type: 'tool_result';
      id: string;
      status: 'ok' | 'failed' | 'invalid' | 'refused' | 'stopped';
      text: string;
    }
  | { type: 'finding'; finding: Finding }
  | { type: 'notice'; text: string }
  | ({ type: 'end' } & RunResult);

export type ApprovalRequest =
  | { type: 'edit'; files: string[]; diff: string }
  | { type: 'command'; command: string; reason: string }
  /** A custom or MCP tool, or the start of an MCP server that the repository names. */
  | { type: 'tool' | 'server'; description: string; reason: string };

export interface CustomTool {
  /** The name has at most 64 letters, digits, `_` and `-`. */
  name: string;
  description: string;
  /** A JSON Schema of an object. Arguments are checked against it. */
  parameters: Record<string, unknown>;
  /** A tool that only reads runs without approval. */
  readOnly?: boolean;
  run(args: Record<string, unknown>, context: { signal: AbortSignal }): string | Promise<string>;
}

export interface AgentOptions {
  /** The default is `REDLINE_MODEL`. */
  model?: string;
  /** The default is the current folder. */
  root?: string;
  /** `true` answers yes wherever a person would be asked, and lifts no denial. Default: `false`. */
  approve?: boolean | ((request: ApprovalRequest) => boolean | Promise<boolean>);
  baseUrl?: string;
  apiKey?: string;
  /** More headers for the model's server. */
  headers?: Record<string, string>;
  mode?: 'read-only' | 'standard' | 'restricted';
  /** Word prefixes of commands that run without approval. */
  allow?: string[];
  /** Commands that Redline runs on the changed files at the end; `auto` for the project's own. */
  checks?: string[];
  maxSteps?: number;
  contextWindow?: number;
  /** The most tokens that one reply may have, reasoning included. */
  maxOutputTokens?: number;
  api?: 'auto' | 'chat' | 'responses' | 'messages';
  toolProtocol?: 'auto' | 'native' | 'text';
  tools?: CustomTool[];
}

export interface RunOptions {
  signal?: AbortSignal;
  onEvent?(event: AgentEvent): void;
}
