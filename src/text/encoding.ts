import { isUtf8 } from 'node:buffer';
import { Problem } from '../util/errors';
import { load } from '../util/lazy/load';

export interface TextFormat {
  encoding: string;
  bom: Buffer;
  /** Nobody named the encoding, and the detector is not sure of it. */
  isGuess?: boolean;
  /**
   * Holds the file's own bytes for each character or line that the encoder would write otherwise.
   */
  spellings?: Map<string, Buffer>;
  /**
   * Turns a view of the file, such as a notebook's cells, into the file's own text. It is set only
   * for such views.
   */
  wrap?: (view: string) => string;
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
// Any bytes are valid in a code page of single bytes, so the detector's confidence says little there.
const MULTI_BYTE = /^(Shift_JIS|EUC-|GB|Big5)/;
const LINES = /[^\n]*\n|[^\n]+/g;
const WORDS_BEYOND_ASCII = /(?<!\w)\w*(?:\P{ASCII}\w*)+/gu;

export const HOW_TO_NAME =
  'The user can name its encoding: with the setting files.encoding, or with --encoding in the CLI.';

export function toText(bytes: Buffer, encoding: string): string {
  if (encoding === 'utf8') return bytes.toString('utf8');
  return load('charsets').iconv.decode(bytes, encoding, { stripBOM: false });
}

function toBytes(text: string, encoding: string): Buffer {
  return encoding === 'utf8'
    ? Buffer.from(text)
    : load('charsets').iconv.encode(text, encoding, { addBOM: false });
}

function spell(text: string, { encoding, spellings }: Omit<TextFormat, 'bom'>): Buffer {
  if (!spellings) return toBytes(text, encoding);
  const own = (part: string): Buffer => spellings.get(part) ?? toBytes(part, encoding);
  const isOdd = (line: string): boolean =>
    /\P{ASCII}/u.test(line) && [...line].some((char) => spellings.has(char));
  const lines = text.match(LINES) ?? [];
  return Buffer.concat(
    lines.flatMap((line) => (!spellings.has(line) && isOdd(line) ? [...line].map(own) : own(line))),
  );
}

/** Some encodings have two forms of one character, and an encoder writes only one of them. */
function spellingsIn(bytes: Buffer, encoding: string): Map<string, Buffer> {
  const lines = (bytes.toString('latin1').match(LINES) ?? [])
    .filter((line) => /\P{ASCII}/u.test(line))
    .map((line) => Buffer.from(line, 'latin1'));
  const spellings = new Map<string, Buffer>();
  const isOdd = (line: Buffer): boolean =>
    !spell(toText(line, encoding), { encoding, spellings }).equals(line);
  for (const line of lines.filter(isOdd)) {
    const decoder = load('charsets').iconv.getDecoder(encoding);
    for (let [start, end] = [0, 1]; end <= line.length; end++) {
      const char = decoder.write(line.subarray(end - 1, end));
      if (!char) continue;
      if (!toBytes(char, encoding).equals(line.subarray(start, end)))
        spellings.set(char, line.subarray(start, end));
      start = end;
    }
  }
  for (const line of lines.filter(isOdd)) spellings.set(toText(line, encoding), line);
  return spellings;
}

function decodeLosslessly(
  bytes: Buffer,
  encoding: string,
): (Pick<TextFile, 'text'> & Pick<TextFormat, 'spellings'>) | undefined {
  if (encoding === 'utf8') return isUtf8(bytes) ? { text: bytes.toString('utf8') } : undefined;
  if (!isKnownEncoding(encoding)) return undefined;
  const text = toText(bytes, encoding);
  if (toBytes(text, encoding).equals(bytes))
    return text.includes('\ufffd') && !/^utf/i.test(encoding) ? undefined : { text };
  if (text.includes('\ufffd') || /^utf/i.test(encoding)) return undefined;
  const spellings = spellingsIn(bytes, encoding);
  return spell(text, { encoding, spellings }).equals(bytes) ? { text, spellings } : undefined;
}

export function isKnownEncoding(encoding: string): boolean {
  return encoding === 'utf8' || load('charsets').iconv.encodingExists(encoding);
}

type EncodingGuess = Pick<TextFormat, 'encoding' | 'isGuess'>;

function guesses(bytes: Buffer): EncodingGuess[] {
  // Code is mostly ASCII, which drowns the few lines that tell encodings apart.
  const telling = bytes.toString('latin1').match(/[\x80-\xff][^\r\n]*/g) ?? [];
  const sample = Buffer.from(telling.join(' ').slice(0, GUESS_SAMPLE_BYTES), 'latin1');
  return load('charsets')
    .chardet.analyse(sample)
    .filter(({ name }) => !/^(UTF|ASCII|ISO-2022)/.test(name))
    .map(({ name, confidence }) => ({
      encoding: name,
      isGuess: confidence < 100 || !MULTI_BYTE.test(name),
    }));
}

function* candidates(body: Buffer, stated: string | undefined): Generator<EncodingGuess> {
  if (stated) yield { encoding: stated };
  if (body.includes(0)) return;
  yield { encoding: 'utf8' };
  yield* guesses(body);
  yield* ['windows-1252', 'latin1'].map((encoding) => ({ encoding, isGuess: true }));
}

/**
 * Returns undefined for binary data. Only an encoding that round-trips is used, so a bad guess is
 * safe.
 */
export function decode(bytes: Buffer, preferred?: string): TextFile | undefined {
  const marked = MARKED_FORMATS.find(({ bom }) => bom.equals(bytes.subarray(0, bom.length)));
  const bom = marked?.bom ?? NO_BOM;
  const body = bytes.subarray(bom.length);
  for (const candidate of candidates(body, marked?.encoding ?? preferred)) {
    const { text, ...more } = decodeLosslessly(body, candidate.encoding) ?? {};
    if (text !== undefined && !text.includes('\0'))
      return { text, format: { ...candidate, bom, ...more } };
  }
  return undefined;
}

/** In a wrong code page, new text would get bytes that mean something else. */
export function refuseGuessedText({ text, format }: TextFile, next: string): void {
  if (!format.isGuess) return;
  const known = new Set(text.match(WORDS_BEYOND_ASCII));
  const word = next.match(WORDS_BEYOND_ASCII)?.find((found) => !known.has(found));
  if (!word) return;
  throw new Problem(
    `The file is not UTF-8, and ${format.encoding} is only a guess, so ${JSON.stringify(word)} cannot be written safely. Use ASCII or an escape sequence. ${HOW_TO_NAME}`,
  );
}

export function encode(view: string, format: TextFormat): Buffer {
  const { encoding, bom, wrap } = format;
  const text = wrap ? wrap(view) : view;
  const bytes = spell(text, format);
  if (toText(bytes, encoding) === text) return Buffer.concat([bom, bytes]);

  const survives = (char: string): boolean => toText(spell(char, format), encoding) === char;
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
