import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Server, type Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { z } from 'zod';
import { scrubbedEnvironment } from '../../util/environment';
import { Problem } from '../../util/errors';
import { addressOf } from '../grants';

// A socket stays in the network where it was made, so this program makes each one and hands it over.
const IN_THE_NETWORK = `
const net = require('net');
process.on('message', ({ id, listens, host, port }) => {
  const made = listens ? net.createServer().listen(port, host) : net.connect({ host, port, autoSelectFamily: true });
  made.on('error', (error) => process.send({ id, error: error.message }));
  made.on(listens ? 'listening' : 'connect', () => process.send({ id }, made, () => listens && made.close()));
});`;

const Answer = z.object({ id: z.number(), error: z.string().optional() });

function join(one: Socket, other: Socket): void {
  const end = (error: unknown): unknown => error && [one.destroy(), other.destroy()];
  pipeline(one, other, end);
  pipeline(other, one, end);
}

/** Carries single ports into a sandbox's network, and out of it. */
export class Bridge {
  /** Something in the sandbox has connected to these services. */
  readonly reached = new Set<string>();
  private readonly helper: ChildProcess;
  private readonly servers: Server[] = [];
  private readonly carried = new Map<string, Promise<unknown>>();
  private readonly exposed = new Map<number, Promise<number>>();
  private readonly waiting = new Map<number, (made: Server | Socket | Error) => void>();
  private count = 0;

  /** A command line that starts with `enter` runs in the network. */
  constructor([program = '', ...args]: string[]) {
    const env = { ...scrubbedEnvironment(false), ELECTRON_RUN_AS_NODE: '1' };
    this.helper = spawn(program, [...args, process.execPath, '-e', IN_THE_NETWORK], {
      env,
      cwd: '/',
      detached: true,
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    this.helper.on('message', (message, made) => {
      const { id = -1, error } = Answer.safeParse(message).data ?? {};
      this.waiting.get(id)?.((made as Server | Socket | undefined) ?? new Error(error));
      this.waiting.delete(id);
    });
    const fail = (): void => {
      for (const answer of this.waiting.values()) answer(new Error('Its helper has ended.'));
    };
    this.helper.on('error', fail).on('exit', fail);
  }

  async carryIn(service: string): Promise<void> {
    const { host, port } = addressOf(service);
    const listenAt = async (address: string): Promise<void> => {
      const server = (await this.make({ listens: true, host: address, port })) as Server;
      this.servers.push(server);
      server.on('connection', (socket) => {
        this.reached.add(service);
        socket.allowHalfOpen = true;
        join(socket, connect({ host, port, allowHalfOpen: true, autoSelectFamily: true }));
      });
    };
    const listen = async (): Promise<void> => {
      await listenAt(host === 'localhost' ? '127.0.0.1' : host);
      // Not every system has IPv6.
      if (host === 'localhost') await listenAt('::1').catch(() => {});
    };
    // The same port may be granted under two names.
    const key = `${host === 'localhost' ? '127.0.0.1' : host} ${port}`;
    this.carried.set(key, this.carried.get(key) ?? listen());
    await this.carried.get(key)?.catch((error) => {
      throw new Problem(`${service} could not be carried into the sandbox: ${error.message}`);
    });
  }

  /** Returns a port of this machine's loopback that leads to one in the network, by the same number if that is free. */
  expose(port: number): Promise<number> {
    const listen = async (own: number): Promise<number> => {
      const server = createServer({ pauseOnConnect: true }, (socket) => {
        socket.on('error', () => {});
        this.make({ host: 'localhost', port }).then(
          (inner) => join(socket, inner as Socket),
          () => socket.destroy(),
        );
      });
      await once(server.listen(own, '127.0.0.1'), 'listening');
      this.servers.push(server);
      return (server.address() as AddressInfo).port;
    };
    const exposed = this.exposed.get(port) ?? listen(port).catch(() => listen(0));
    this.exposed.set(port, exposed);
    return exposed;
  }

  close(): void {
    for (const server of this.servers) server.close();
    this.helper.kill();
  }

  private make(request: {
    listens?: boolean;
    host: string;
    port: number;
  }): Promise<Server | Socket> {
    const id = this.count++;
    return new Promise((resolve, reject) => {
      this.waiting.set(id, (made) => (made instanceof Error ? reject(made) : resolve(made)));
      this.helper.send({ id, ...request }, (error) => error && reject(error));
    });
  }
}
