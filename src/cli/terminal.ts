import { styleText } from 'node:util';
import { redact } from '../util/secrets/redact';

type Style = Parameters<typeof styleText>[0];

// Control characters can redraw the screen, and direction marks can make a diff lie.
const UNSAFE = /(?![\n\t])\p{Cc}|[\u2028-\u202e\u2066-\u2069]/gu;

const WORKFLOW_COMMAND = /^[^\S\n]*::|##\[/gm;

export const isInActions = (): boolean => Boolean(process.env.GITHUB_ACTIONS);

/** The escape is also valid inside a JSON string. */
function spelt(char: string): string {
  return `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Spells out what a terminal would act on. */
function harmless(text: string): string {
  return redact(text).replace(UNSAFE, spelt);
}

let held: (() => void)[] | undefined;

/** Holds output back while the user types a line. Returns a function that releases it. */
export function holdOutput(): () => void {
  const own: (() => void)[] = [];
  held = own;
  return () => {
    held = undefined;
    for (const write of own) write();
  };
}

/** The only way out to a terminal, so that no text from a model or a file reaches it raw. */
export class Terminal {
  private atLineStart = true;
  private lineSoFar = '';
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

  /** Gives the GitHub Actions runner a command, whose values stay text. */
  workflowCommand(
    name: string,
    properties: Record<string, string | number | undefined>,
    text: string,
  ): void {
    const escaped = (value: string, special: RegExp): string =>
      harmless(value).replace(special, encodeURIComponent);
    const fields = Object.entries(properties).flatMap(([key, value]) =>
      value === undefined ? [] : `${key}=${escaped(String(value), /[%\n:,]/g)}`,
    );
    this.endLine();
    this.put(`::${name} ${fields.join(',')}::${escaped(text, /[%\n]/g)}\n`);
  }

  diff(text: string): void {
    const styles: Record<string, Style> = { '+': 'green', '-': 'red', '@': 'cyan' };
    for (const line of redact(text).split('\n')) this.line(line, styles[line.charAt(0)]);
  }

  private shown(text: string, style: Style | undefined): string {
    const plain = harmless(text.replaceAll('\r\n', '\n'));
    const safe = isInActions() ? this.withoutWorkflowCommands(plain) : plain;
    return style && this.hasColour ? styleText(style, safe, { validateStream: false }) : safe;
  }

  /** The GitHub Actions runner obeys `::name` at the start of a line, and `##[name]` anywhere. */
  private withoutWorkflowCommands(text: string): string {
    const start = this.atLineStart ? '' : this.lineSoFar;
    const safe = (start + text).replace(
      WORKFLOW_COMMAND,
      (found) => found.slice(0, -1) + spelt(found.slice(-1)),
    );
    const line = safe.slice(safe.lastIndexOf('\n') + 1).trimStart();
    // Only this much of a line can join the next piece to make a command.
    this.lineSoFar = line.length > 1 ? `.${line.slice(-2)}` : line;
    return safe.slice(start.length);
  }

  private put(shown: string): void {
    if (held) held.push(() => this.stream.write(shown));
    else this.stream.write(shown);
  }
}

export const stdout: Terminal = new Terminal(process.stdout);
export const stderr: Terminal = new Terminal(process.stderr);
