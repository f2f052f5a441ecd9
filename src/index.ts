export { CodingAgent } from './library/coding-agent.js';
export type {
  AgentEvent,
  AgentOptions,
  ApprovalRequest,
  CustomTool,
  RunOptions,
  RunResult,
} from './library/types.js';
