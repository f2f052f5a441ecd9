import { isUtf8 } from 'node:buffer';
import { spawnSync } from 'node:child_process';
import { closeSync, createReadStream, openSync, writeFileSync } from 'node:fs';
import { open, rename, stat } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import stripAnsi from 'strip-ansi';
import { isKnownEncoding, toText } from '../../text/encoding';
import { childEnvironment } from '../../util/environment';
import { hasCode } from '../../util/errors';
import { PieceRedactor } from '../../util/secrets/pieces';
import { redact } from '../../util/secrets/redact';

let consoleEncoding: string | undefined;

export function encodingOfCodePage(chcpOutput: string): string {
  const name = `cp${/(\d+)\D*$/.exec(chcpOutput)?.[1]}`;
  return isKnownEncoding(name) ? name : 'utf8';
}

// Windows programs that ignore our request for UTF-8 write in the console's code page.
function fallbackEncoding(): string {
  if (process.platform !== 'win32') return 'utf8';
  consoleEncoding ??= encodingOfCodePage(
    String(spawnSync('chcp.com', { env: childEnvironment(), windowsHide: true }).stdout),
  );
  return consoleEncoding;
}

export function decodeOutput(bytes: Buffer, fallback: () => string = fallbackEncoding): string {
  // A slice of the output may begin or end inside a character.
  const isText = isUtf8(bytes) || [1, 2, 3].some((cut) => isWholeInside(bytes, cut));
  return isText ? bytes.toString() : toText(bytes, fallback());
}

function isWholeInside(bytes: Buffer, cut: number): boolean {
  const start = bytes.subarray(0, 4).findIndex((byte) => (byte & 0xc0) !== 0x80);
  if (start === -1 || bytes.length < 64) return false;
  return isUtf8(bytes.subarray(start)) || isUtf8(bytes.subarray(start, -cut));
}

/** Keeps the last state of a line that redraws itself, as a terminal would. */
function settleRedraws(text: string): string {
  if (!text.includes('\r')) return text;
  return text
    .split('\n')
    .map((line) => line.split('\r').findLast(Boolean) ?? '')
    .join('\n');
}

export function plainOutput(text: string): string {
  return stripAnsi(text).replaceAll('\0', '');
}

/** A command's output. It goes to a file as it arrives, so that its size costs no memory. */
export class OutputFile {
  constructor(readonly file: string) {}

  /** Appends what these streams give, redacted. Resolves when all have ended or been destroyed. */
  async store(...streams: Readable[]): Promise<void> {
    const descriptor = openSync(this.file, 'a', 0o600);
    // As Latin-1, the bytes of any encoding pass through unchanged.
    const write = (text: string): void => writeFileSync(descriptor, text, 'latin1');
    const copy = async (stream: Readable): Promise<void> => {
      const redactor = new PieceRedactor();
      try {
        for await (const piece of stream) write(redactor.add(piece.toString('latin1')));
      } catch (error) {
        if (!hasCode(error, 'ERR_STREAM_PREMATURE_CLOSE', 'ECONNRESET')) throw error;
      }
      write(redactor.end());
    };
    const results = await Promise.allSettled(streams.map(copy));
    closeSync(descriptor);
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }

  /** Redacts the file again, for when a secret has become known since the output was stored. */
  async redactAgain(): Promise<void> {
    const fresh = new OutputFile(`${this.file}.new`);
    await fresh.store(createReadStream(this.file));
    await rename(fresh.file, this.file);
  }

  async size(): Promise<number> {
    return (await stat(this.file)).size;
  }

  async read(start: number, length: number): Promise<string> {
    const handle = await open(this.file);
    try {
      const { buffer, bytesRead } = await handle.read(
        Buffer.alloc(length),
        0,
        length,
        Math.max(0, start),
      );
      return redact(settleRedraws(decodeOutput(buffer.subarray(0, bytesRead))));
    } finally {
      await handle.close();
    }
  }

  async headAndTail(maxBytes: number): Promise<string> {
    const size = await this.size();
    if (size <= maxBytes) return this.read(0, size);
    const headBytes = Math.floor(maxBytes / 3);
    const tailBytes = maxBytes - headBytes;
    const [head, tail] = [
      await this.read(0, headBytes),
      await this.read(size - tailBytes, tailBytes),
    ];
    return `${head}\n[${size - maxBytes} bytes left out, from offset ${headBytes}]\n${tail}`;
  }
}
