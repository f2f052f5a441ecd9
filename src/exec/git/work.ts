import { z } from 'zod';
import { git } from '../../workspace/git';

/** What commands on a draft have done to its copy of the repository, and the real one may want too. */
export const GitWork = z.lazy(() =>
  z.object({
    /** This branch is new, and is checked out. */
    branch: z.string().optional(),
    /** These are the messages of the new commits, the oldest first. */
    messages: z.array(z.string()),
  }),
);
export type GitWork = z.infer<typeof GitWork>;

/** `inPlace` runs git where commands do, and gives nothing if that fails. */
export async function gitWorkIn(
  top: string,
  inPlace: (args: string[]) => Promise<string>,
): Promise<GitWork> {
  const real = (args: string[]): Promise<string> => git(top, args).catch(() => '');
  const ref = (await inPlace(['symbolic-ref', '-q', 'HEAD'])).trim();
  const isKnown =
    !ref ||
    ref === (await real(['symbolic-ref', '-q', 'HEAD'])).trim() ||
    (await real(['show-ref', '--verify', ref]));
  const tips = await real(['rev-parse', '--revs-only', 'HEAD', '--branches', '--remotes']);
  const log = await inPlace([
    'log',
    '--reverse',
    '-z',
    '--format=%B',
    'HEAD',
    '--not',
    ...new Set(tips.split('\n').filter(Boolean).slice(0, 500)),
  ]);
  const messages = log
    .split('\0')
    .map((message) => message.trim())
    .filter(Boolean);
  return isKnown ? { messages } : { branch: ref.replace('refs/heads/', ''), messages };
}
