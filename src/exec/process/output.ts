import { isUtf8 } from 'node:buffer';
import { spawnSync } from 'node:child_process';
import { open, stat } from 'node:fs/promises';
import stripAnsi from 'strip-ansi';
import { isKnownEncoding, toText } from '../../text/encoding';
import { childEnvironment } from '../../util/environment';
import { redact } from '../../util/secrets';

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
  const lines = text.replace(/\r+(?=\n|$)/g, '').split('\n');
  return lines.map((line) => line.slice(line.lastIndexOf('\r') + 1)).join('\n');
}

export function plainOutput(text: string): string {
  return stripAnsi(text).replaceAll('\0', '');
}

/** A command's output. It goes straight to a file, so that its size costs no memory. */
export class OutputFile {
  constructor(readonly file: string) {}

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
