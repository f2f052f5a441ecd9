import type { Command } from '../place';
import type { Sandbox, SharedNetwork } from './sandbox';

const SHARED = "The agent's next commands can reach this job's ports. The user cannot.";
const APART = "Nothing can reach this job's ports: the sandbox could not share its network.";
const ON_THE_MACHINE =
  "The user can reach this job's ports, and so can commands with network: true.";

interface NetworkLease {
  shared?: SharedNetwork;
  reach?: string;
  leave(): void;
}

/** While a sandboxed job runs, commands join its network, so that they can reach a dev server. */
export class JobNetwork {
  private opened: Promise<SharedNetwork | undefined> | undefined;
  private jobs = 0;

  constructor(private readonly sandbox: Sandbox | undefined) {}

  async join({
    background,
    network,
  }: Pick<Command, 'background' | 'network'>): Promise<NetworkLease> {
    const stay = (): void => {};
    if (!this.sandbox?.openNetwork) return { leave: stay };
    if (network) return { reach: ON_THE_MACHINE, leave: stay };
    if (!background && this.jobs === 0) return { leave: stay };
    this.jobs++;
    this.opened ??= this.sandbox.openNetwork();
    const shared = await this.opened;
    const leave = (): void => {
      if (--this.jobs > 0) return;
      shared?.close();
      this.opened = undefined;
    };
    return { shared, reach: shared ? SHARED : APART, leave };
  }
}
