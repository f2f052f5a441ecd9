import { z } from 'zod';
import { Service } from '../exec/grants';
import { parseJsonc } from '../text/jsonc';
import { Problem } from '../util/errors';
import { sha256 } from '../util/hash';
import { Check, checkOf } from './check';

export const SETTINGS_NAME = 'redline.json';

/** The schema is strict, so that a key which would set a model or a permission is an error. */
export const SettingsFile = z.lazy(() =>
  z.strictObject({
    $schema: z.string().optional(),
    checks: z
      .array(z.union([z.string().trim().min(1), Check]))
      .optional()
      .describe('The commands whose success says that the project works.'),
    share: z
      .array(z.string())
      .default([])
      .describe('Hidden files that checks may read, such as .env.'),
    services: z
      .array(Service)
      .default([])
      .describe('Ports that checks and commands may reach, such as localhost:5432.'),
    format: z
      .string()
      .trim()
      .min(1)
      .optional()
      .describe('A command that formats the files that it is given, in place.'),
    ignore: z.array(z.string()).default([]).describe('Globs of the files that proof leaves out.'),
  }),
);

/** What a team shares in `redline.json`. */
export interface ProjectSettings extends Omit<z.infer<typeof SettingsFile>, 'checks' | '$schema'> {
  checks?: Check[];
  /** The user approves the content that has this hash. */
  hash: string;
}

export function parseSettings(text: string): ProjectSettings {
  const parsed = SettingsFile.safeParse(parseJsonc(text, SETTINGS_NAME));
  if (!parsed.success)
    throw new Problem(
      `${SETTINGS_NAME} cannot be used. Mend it first.\n${z.prettifyError(parsed.error)}`,
    );
  const { $schema: _, checks, ...rest } = parsed.data;
  const settings = {
    ...rest,
    checks: checks?.map((check) => (typeof check === 'string' ? checkOf(check) : check)),
  };
  return { ...settings, hash: sha256(JSON.stringify(settings)) };
}
