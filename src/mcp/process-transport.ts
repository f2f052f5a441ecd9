import type { JSONRPCMessage, Transport } from '@modelcontextprotocol/client';
import { type Launch, type ProcessTree, startTree } from '../exec/process/process-tree';
import { load } from '../util/lazy/load';
import { PieceRedactor } from '../util/secrets/pieces';

/** The SDK's stdio transport ends only the launcher, such as npx. This one ends the whole tree. */
export class ProcessTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  private tree: ProcessTree | undefined;
  private readonly buffer = new (load('mcp').ReadBuffer)();

  constructor(
    private readonly launch: Launch,
    private readonly onStderr: (text: string) => void,
  ) {}

  async start(): Promise<void> {
    const tree = startTree(this.launch, ['pipe', 'pipe', 'pipe']);
    this.tree = tree;
    const { stdin, stdout, stderr } = tree.child;
    stdin?.on('error', () => {});
    stdout?.on('data', (chunk: Buffer) => this.receive(chunk));
    const errors = new PieceRedactor();
    stderr?.setEncoding('utf8').on('data', (piece) => this.onStderr(errors.add(piece)));
    void tree.exited
      .catch((error: Error) => this.onStderr(error.message))
      .then(() => tree.end())
      .then(() => this.onStderr(errors.end()))
      .then(() => this.onclose?.());
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.tree?.child.stdin?.write(load('mcp').serializeMessage(message));
  }

  async close(): Promise<void> {
    this.tree?.child.stdin?.end();
    await this.tree?.end();
  }

  private receive(chunk: Buffer): void {
    try {
      this.buffer.append(chunk);
    } catch {
      // The server is closed, or the request would wait for its time-out.
      this.onStderr('Error: it sent a message of over 10 MB.\n');
      void this.close();
    }
    for (;;) {
      try {
        const message = this.buffer.readMessage();
        if (!message) return;
        this.onmessage?.(message);
      } catch (error) {
        this.onerror?.(error as Error);
      }
    }
  }
}
