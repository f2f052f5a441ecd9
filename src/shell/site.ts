import type { Change } from '../workspace/workspace';
import { childEnvironment } from './environment';
import type { Launch } from './process-tree';

export interface SiteRequest {
  command: string;
  argv: string[];
  network: boolean;
  background: boolean;
}

export interface Aftermath {
  /** What the command changed, if that awaits review. */
  changes?: Change[];
  /** A hash of the content that it ran on. */
  content?: string;
  unverified?: string;
  notes?: string[];
}

export interface Visit {
  launch: Launch;
  finish(): Promise<Aftermath>;
}

export type Isolation = 'none' | 'sandbox' | 'copy' | 'overlay';

/** Where commands run: on the real files, in a sandbox, or on a draft. */
export interface Site {
  readonly isolation: Isolation;
  /** What the user should know before approving a command here. */
  readonly caveat: string;
  enter(request: SiteRequest): Promise<Visit>;
}

export function realFiles(dir: string, caveat = 'It runs on your real files.'): Site {
  return {
    isolation: 'none',
    caveat,
    enter: async ({ argv }) => ({
      launch: { argv, cwd: dir, env: childEnvironment() },
      finish: async () => ({}),
    }),
  };
}
