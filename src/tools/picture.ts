import { Problem } from '../util/errors';

const MAX_BYTES = 5_000_000;
const SIGNATURES = {
  png: /^\x89PNG\r\n/,
  jpeg: /^\xff\xd8\xff/,
  gif: /^GIF8[79]a/,
  webp: /^RIFF.{4}WEBP/s,
};

/** Gives a file as a data URL, if it is an image of a kind that models take. */
export function pictureOf(name: string, bytes: Buffer): string | undefined {
  const head = bytes.toString('latin1', 0, 12);
  const [kind] = Object.entries(SIGNATURES).find(([, signature]) => signature.test(head)) ?? [];
  if (kind && bytes.length > MAX_BYTES)
    throw new Problem(`${name} is an image of over 5 MB. Make it smaller first.`);
  return kind && `data:image/${kind};base64,${bytes.toString('base64')}`;
}
