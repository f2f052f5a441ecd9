import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, resolve } from 'node:path';
import { childEnvironment, type Environment } from '../util/environment';
import { escapeRegExp } from '../util/text';
import { realLocation } from '../workspace/disk';
import { isWithin } from '../workspace/paths';
import type { Checkout } from './checkout';
import type { Launch } from './process/process-tree';
import { isShared } from './sandbox/installations';

const NOT_FOUND = /no such file|ENOENT|not found|cannot (find|open)|does not exist|not permitted/i;
const MAX_PATHS = 200;

/** Looks at a failure's text, and says how the place may have caused it. */
export type Obstacle = (text: string) => string | false | undefined;

function names(text: string, word: string): boolean {
  return (
    text.includes(word) &&
    new RegExp(`(?<![\\w.-])${escapeRegExp(word)}(?![\\w-]|\\.\\w)`).test(text)
  );
}

function whenPrinted(pattern: RegExp, reason: string): Obstacle {
  return (text) => pattern.test(text) && reason;
}

/** Explains a failure that names a file on disk which commands cannot see. */
export function absent(files: Iterable<string>, checkout: Checkout, why: string): Obstacle {
  return (text) => {
    const file = [...files].find((candidate) => names(text, basename(candidate)));
    return file && `It may need ${checkout.nameOf(file)}, which ${why}.`;
  };
}

export function withheld(given: Environment): Obstacle {
  return (text) => {
    const name = Object.keys(childEnvironment()).find(
      (candidate) => !(candidate in given) && /\w{3}/.test(candidate) && names(text, candidate),
    );
    return name && `It may need ${name}, which is left out of a draft's environment.`;
  };
}

export const CANNOT_RENAME: Obstacle = whenPrinted(
  /\bEXDEV\b|cross-device link/i,
  'The overlay cannot rename a folder that is on disk. With REDLINE_ISOLATION=copy, or the setting redline.isolation, drafts run in a copy, which can.',
);

const REFUSED_WRITE =
  process.platform === 'darwin'
    ? /^.*(\bEPERM\b|operation not permitted).*/im
    : /^.*(\bEROFS\b|read-only file system).*/im;

export const CANNOT_WRITE: Obstacle = (text) => {
  const [line] = REFUSED_WRITE.exec(text) ?? [];
  const path = line && /['"‘](\/[^'"’]+)/.exec(line)?.[1];
  return (
    line &&
    `In the sandbox it can write only to the project and its own temp folder${path ? `, and not to ${path}` : ''}.`
  );
};

export const NO_NETWORK: Obstacle = whenPrinted(
  /\b(ENOTFOUND|EAI_AGAIN|ENETUNREACH|ECONNREFUSED)\b|could(n't| not) (resolve|connect)|failure in name resolution|network is unreachable|connection refused|failed to connect|unknownhost/i,
  "In the sandbox it had no network, and could not reach the user's own servers.",
);

/** This is how uv says that UV_OFFLINE has kept it from a download. */
export const KEPT_OFFLINE: Obstacle = whenPrinted(
  /network (connectivity is|was) disabled/i,
  'It needs the network, which checks do not get here.',
);

export const NESTED_SANDBOX: Obstacle = whenPrinted(
  /sandbox_apply: Operation not permitted|sandbox initialization failed/i,
  "It starts a sandbox of its own, which macOS refuses inside Redline's. Turn that off, as with --disable-sandbox or --no-sandbox, or use step review.",
);

export const EMPTY_CACHE: Obstacle = whenPrinted(
  /not found in the cache|no cached version|module lookup disabled/i,
  "Without an overlay, the sandbox's caches start empty. Bubblewrap 0.11 or later has one.",
);

/**
 * Explains a failure that names a path which exists on this machine, but which the sandbox does not
 * show.
 */
export function outOfSight({ lacks }: Launch, checkout: Checkout): Obstacle {
  return (text) => {
    if (!lacks || !NOT_FOUND.test(text)) return undefined;
    const written = new Set(text.match(/(?<![\w./~-])(?:~|\.\.)?\/[^\s'"`:,)]+/g));
    const path = [...written]
      .slice(0, MAX_PATHS)
      .map((one) => resolve(checkout.dir, one.replace(/^~/, homedir)))
      .find(
        (file) =>
          existsSync(file) &&
          !isShared(file) &&
          lacks(realLocation(file)) &&
          !isWithin(file, checkout.dir),
      );
    return (
      path &&
      `The sandbox shows only the project, the system and the toolchains, and so not ${path}.`
    );
  };
}
