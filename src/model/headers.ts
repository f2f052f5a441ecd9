import * as z from 'zod';

/** Headers of the user's own, for the model's server. */
export const OwnHeaders = z.lazy(() =>
  z.record(
    z
      .string()
      .regex(/^(?!(host|content-length)$)[\w!#$%&'*+.^`|~-]+$/i, 'This header cannot be set'),
    z.string().regex(/^[\t\x20-\x7e]*$/, 'A header holds only plain characters, on one line'),
  ),
);
export type OwnHeaders = z.infer<typeof OwnHeaders>;

/** Names no value, since that may be a key. */
export const HEADER_ADVICE = 'Write each header as NAME: VALUE, in plain characters.';

/** Gives nothing unless each line is a header. */
export function parseHeaders(lines: string[]): OwnHeaders | undefined {
  const pairs = lines.flatMap((line) =>
    line.trim() ? [/^\s*(\S+?)\s*:(.*)$/s.exec(line) ?? []] : [],
  );
  return OwnHeaders.safeParse(
    Object.fromEntries(pairs.map(([, name = '', value = '']) => [name, value.trim()])),
  ).data;
}

/** A later header replaces an earlier one of its name, in whatever case. */
export function mergeHeaders(...all: OwnHeaders[]): OwnHeaders {
  const pairs = all.flatMap((headers) => Object.entries(headers));
  return Object.fromEntries(pairs.map(([name, value]) => [name.toLowerCase(), value]));
}
