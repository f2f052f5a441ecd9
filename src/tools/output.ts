import type { AgentCheck } from '../checks/check';
import type { Run } from '../exec/run';
import type { Change } from '../workspace/workspace';

export interface ToolOutput {
  text: string;
  failed?: boolean;
  /** The images are data URLs. */
  images?: string[];
  /** Tools only propose changes, which go to the changeset and from there to review. */
  changes?: Change[];
  run?: Run;
  /** These test commands were in the line that ran. */
  checks?: AgentCheck[];
  /** Each file's mark says what the model now knows of that file. */
  seen?: Record<string, string>;
}
