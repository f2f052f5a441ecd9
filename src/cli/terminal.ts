import { styleText } from 'node:util';
import { redact } from '../util/secrets';

type Style = Parameters<typeof styleText>[0];

// Control characters can redraw the screen, and direction marks can make a diff lie.
const UNSAFE = /(?![\n\t])\p{Cc}|[\u202a-\u202e\u2066-\u2069]/gu;

/** Spells out what a terminal would act on. The escapes are also valid inside JSON strings. */
function harmless(text: string): string {
  return redact(text).replace(
    UNSAFE,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

let held: (() => void)[] | undefined;

/** While the user types a line, nothing is printed through it. Returns the way to go on. */
export function holdOutput(): () => void {
  const own: (() => void)[] = [];
  held = own;
  return () => {
    held = undefined;
    for (const write of own) write();
  };
}

/** The only way out to a terminal, so that no text from a model or a file reaches it raw. */
class Terminal {
  private atLineStart = true;
  private readonly hasColour: boolean;

  constructor(private readonly stream: NodeJS.WriteStream) {
    const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
    this.hasColour =
      !NO_COLOR && (stream.isTTY ? TERM !== 'dumb' : Boolean(FORCE_COLOR) && FORCE_COLOR !== '0');
  }

  write(text: string, style?: Style): void {
    if (text === '') return;
    this.put(this.shown(text, style));
    this.atLineStart = text.endsWith('\n');
  }

  endLine(): void {
    if (!this.atLineStart) this.write('\n');
  }

  line(text: string, style?: Style): void {
    this.endLine();
    this.put(`${text && this.shown(text, style)}\n`);
  }

  diff(text: string): void {
    const styles: Record<string, Style> = { '+': 'green', '-': 'red', '@': 'cyan' };
    for (const line of text.split('\n')) this.line(line, styles[line.charAt(0)]);
  }

  private shown(text: string, style: Style | undefined): string {
    const safe = harmless(text.replaceAll('\r\n', '\n'));
    return style && this.hasColour ? styleText(style, safe, { validateStream: false }) : safe;
  }

  private put(shown: string): void {
    if (held) held.push(() => this.stream.write(shown));
    else this.stream.write(shown);
  }
}

export const stdout: Terminal = new Terminal(process.stdout);
export const stderr: Terminal = new Terminal(process.stderr);
