import { Problem } from '../../util/errors';
import type { Command } from '../place';
import { Bridge } from './bridge';
import type { Sandbox, SharedNetwork } from './sandbox';

const SHARED =
  "The agent's next commands can reach this job's ports. The user can with Open Preview, in the editor.";
const APART = "Nothing can reach this job's ports: the sandbox could not share its network.";
const ON_THE_MACHINE =
  "The user can reach this job's ports, and so can commands with network: true.";

interface NetworkLease {
  shared?: SharedNetwork;
  reach?: string;
  expose?(port: number): Promise<number>;
  /** Names the services that were connected to. It is unset where that cannot be seen. */
  reached?(): string[];
  leave(): void;
}

/** While a sandboxed job runs, commands join its network, so that they can reach a dev server. Services are carried into it. */
export class JobNetwork {
  private opened: Promise<SharedNetwork | undefined> | undefined;
  private bridge: Bridge | undefined;
  private jobs = 0;

  constructor(private readonly sandbox: Sandbox | undefined) {}

  async join(
    { background, network }: Pick<Command, 'background' | 'network'>,
    services: string[] = [],
  ): Promise<NetworkLease> {
    const stay = (): void => {};
    if (!this.sandbox?.openNetwork) return { leave: stay };
    if (network) return { reach: ON_THE_MACHINE, leave: stay };
    if (!background && this.jobs === 0 && services.length === 0)
      return { leave: stay, reached: () => [] };
    this.jobs++;
    this.opened ??= this.sandbox.openNetwork();
    const shared = await this.opened;
    const leave = (): void => {
      if (--this.jobs > 0) return;
      this.bridge?.close();
      this.bridge = undefined;
      shared?.close();
      this.opened = undefined;
    };
    const bridge = (): Bridge => {
      if (!shared)
        throw new Problem(
          'The sandbox could not share its network. Install nsenter, from util-linux.',
        );
      this.bridge ??= new Bridge(shared.enter);
      return this.bridge;
    };
    try {
      for (const service of services) await bridge().carryIn(service);
    } catch (error) {
      leave();
      throw error;
    }
    const { reached = [] } = this.bridge ?? {};
    return {
      shared,
      reach: shared ? SHARED : APART,
      leave,
      expose: (port) => bridge().expose(port),
      reached: () => [...reached],
    };
  }
}
