import { isUtf8 } from 'node:buffer';
import { Problem } from '../util/errors';
import { load } from '../util/lazy/load';

export interface TextFormat {
  encoding: string;
  bom: Buffer;
}

/** `encode(text, format)` always gives back the very bytes that were decoded. */
export interface TextFile {
  text: string;
  format: TextFormat;
}

const NO_BOM = Buffer.alloc(0);
export const UTF8: TextFormat = { encoding: 'utf8', bom: NO_BOM };

// UTF-32LE comes first because its mark starts with that of UTF-16LE.
const MARKED_FORMATS: TextFormat[] = [
  { encoding: 'utf32le', bom: Buffer.from('fffe0000', 'hex') },
  { encoding: 'utf32be', bom: Buffer.from('0000feff', 'hex') },
  { encoding: 'utf8', bom: Buffer.from('efbbbf', 'hex') },
  { encoding: 'utf16le', bom: Buffer.from('fffe', 'hex') },
  { encoding: 'utf16be', bom: Buffer.from('feff', 'hex') },
];
const GUESS_SAMPLE_BYTES = 4096;

export function toText(bytes: Buffer, encoding: string): string {
  if (encoding === 'utf8') return bytes.toString('utf8');
  return load('charsets').iconv.decode(bytes, encoding, { stripBOM: false });
}

function toBytes(text: string, encoding: string): Buffer {
  return encoding === 'utf8'
    ? Buffer.from(text)
    : load('charsets').iconv.encode(text, encoding, { addBOM: false });
}

function decodeLosslessly(bytes: Buffer, encoding: string): string | undefined {
  if (encoding === 'utf8') return isUtf8(bytes) ? bytes.toString('utf8') : undefined;
  if (!isKnownEncoding(encoding)) return undefined;
  const text = toText(bytes, encoding);
  return toBytes(text, encoding).equals(bytes) ? text : undefined;
}

export function isKnownEncoding(encoding: string): boolean {
  return encoding === 'utf8' || load('charsets').iconv.encodingExists(encoding);
}

function guesses(bytes: Buffer): string[] {
  // Code is mostly ASCII, which drowns the few lines that tell encodings apart.
  const telling = bytes.toString('latin1').match(/[\x80-\xff][^\r\n]*/g) ?? [];
  const sample = Buffer.from(telling.join(' ').slice(0, GUESS_SAMPLE_BYTES), 'latin1');
  return load('charsets')
    .chardet.analyse(sample)
    .map((match) => match.name as string)
    .filter((name) => !/^(UTF|ASCII|ISO-2022)/.test(name));
}

function* candidates(body: Buffer, stated: string | undefined): Generator<string> {
  if (stated) yield stated;
  if (body.includes(0)) return;
  yield 'utf8';
  yield* guesses(body);
  yield 'latin1';
}

/** Undefined for binary data. Only an encoding that round-trips is used, so a bad guess is safe. */
export function decode(bytes: Buffer, preferred?: string): TextFile | undefined {
  const marked = MARKED_FORMATS.find(({ bom }) => bom.equals(bytes.subarray(0, bom.length)));
  const bom = marked?.bom ?? NO_BOM;
  const body = bytes.subarray(bom.length);
  for (const encoding of candidates(body, marked?.encoding ?? preferred)) {
    const text = decodeLosslessly(body, encoding);
    if (text !== undefined && !text.includes('\0')) return { text, format: { encoding, bom } };
  }
  return undefined;
}

export function encode(text: string, { encoding, bom }: TextFormat): Buffer {
  const bytes = toBytes(text, encoding);
  if (toText(bytes, encoding) === text) return Buffer.concat([bom, bytes]);

  const survives = (char: string): boolean => toText(toBytes(char, encoding), encoding) === char;
  const char = [...new Set(text)].find((candidate) => !survives(candidate)) ?? '?';
  const code = (char.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0');
  throw new Problem(
    `The file's encoding (${encoding}) cannot hold ${JSON.stringify(char)} (U+${code}). ` +
      'Use another character, or an escape sequence.',
  );
}

export function sameFormat(a: TextFormat, b: TextFormat): boolean {
  return a.encoding === b.encoding && a.bom.equals(b.bom);
}
