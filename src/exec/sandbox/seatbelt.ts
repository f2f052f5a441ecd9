import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Environment } from '../../util/environment';
import { realLocation } from '../../workspace/disk';
import { isWithin } from '../../workspace/paths';
import { type Access, type Sandbox, sandboxEnvironment } from './sandbox';
import { type View, viewOf } from './view';

const SANDBOX_EXEC = '/usr/bin/sandbox-exec';

const SETTINGS_VARIABLES: [file: string, variable: string][] = [
  ['git/config', 'GIT_CONFIG_GLOBAL'],
  ['gitconfig', 'GIT_CONFIG_GLOBAL'],
  ['npmrc', 'NPM_CONFIG_USERCONFIG'],
  ['pip.conf', 'PIP_CONFIG_FILE'],
  ['uv.toml', 'UV_CONFIG_FILE'],
  ['go/env', 'GOENV'],
];

const SERVICES = [
  'com.apple.system.opendirectoryd.libinfo',
  'com.apple.system.opendirectoryd.membership',
  // Apple's own git and compilers ask this service for the temp folder.
  'com.apple.bsd.dirhelper',
  'com.apple.system.notification_center',
  'com.apple.system.logger',
  'com.apple.logd',
  'com.apple.FSEvents',
  'com.apple.PowerManagement.control',
];

// Tests start servers, and macOS has no loopback but the machine's own. A command may write only to
// the terminals that it has opened itself.
const BASE = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read* ipc-posix* pseudo-tty user-preference-read)
(allow signal process-info* (target same-sandbox))
(allow file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/ptmx") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(allow file-write* (require-all (regex #"^/dev/ttys[0-9]+") (extension "com.apple.sandbox.pty")))
(allow file-ioctl (regex #"^/dev/ttys[0-9]+"))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow mach-lookup ${SERVICES.map((name) => `(global-name "${name}")`).join(' ')})
(allow system-socket (socket-domain AF_UNIX))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))`;

const NETWORK = `(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
(allow system-socket)
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.SecurityServer") (global-name "com.apple.SystemConfiguration.configd") (global-name "com.apple.SystemConfiguration.DNSConfiguration"))`;

/** A bare `mktemp` and Apple's compilers use the user's temp and cache folders, whatever TMPDIR says. */
function systemTemp(): string[] {
  const temp = realLocation(tmpdir());
  const own = temp.startsWith('/private/var/folders/') ? [temp, join(dirname(temp), 'C')] : [];
  return ['/private/tmp', ...own];
}

/** Paths go in as parameters, so that no file name can become part of the profile. */
function seatbeltArguments(
  { writable, readOnly, visible, hidden, temp, network }: Access,
  view: View,
): string[] {
  const parameters: string[] = [];
  const under = (path: string): string => {
    const name = `P${parameters.length}`;
    parameters.push(`-D${name}=${path}`);
    return `(subpath (param "${name}"))`;
  };
  const rules = (verb: string, paths: string[]): string[] =>
    paths.map((path) => `(${verb} ${under(path)})`);
  const own = [...writable, temp, ...view.caches.writable];
  const settings = view.settings.map(({ path, copy = path }) => copy);
  const withCredentials = view.settings.flatMap(({ path, copy }) => (copy ? path : []));
  const holdsOwn = (path: string): boolean => own.some((dir) => dir.startsWith(`${path}/`));
  const isInProject = (path: string): boolean =>
    [...own, ...visible].some((dir) => isWithin(dir, path));
  const holdsNoTool = (path: string): boolean =>
    ![...view.shown, ...settings, ...own].some((tool) => isWithin(path, tool));
  // The last rule that matches wins.
  const profile = [
    BASE,
    ...(network ? [NETWORK] : []),
    ...rules('allow file-write*', systemTemp()),
    // Names and sizes stay readable, since programs look at each folder above their own.
    ...rules('deny file-read-data', view.absent),
    ...rules('allow file-read-data', [...view.shown, ...visible]),
    ...rules('deny file-write*', visible),
    ...rules('deny file-read-data file-write*', hidden.filter(holdsOwn)),
    ...rules('allow file-read-data file-write*', own),
    ...rules('allow file-read-data', settings),
    ...own.flatMap((path) => [
      `(allow network-bind network-inbound (local unix-socket ${under(path)}))`,
      `(allow network-outbound (remote unix-socket ${under(path)}))`,
    ]),
    ...rules('deny file-write*', readOnly),
    ...rules('deny file-read-data file-write*', [
      ...hidden.filter((path) => !holdsOwn(path)),
      ...view.hidden,
      ...withCredentials,
      ...view.absent.filter((path) => isInProject(path) && holdsNoTool(path)),
    ]),
  ];
  return ['-p', profile.join('\n'), ...parameters];
}

/** A profile cannot put one file in the place of another, so the tools that allow it are told of the copy. */
function toCopies({ settings }: View): Environment {
  return Object.fromEntries(
    settings.flatMap(({ path, copy }) => {
      const variable = SETTINGS_VARIABLES.find(([name]) => path.endsWith(name))?.[1];
      return copy && variable ? [[variable, copy]] : [];
    }),
  );
}

/** The JVM reaches 127.0.0.1 as ::ffff:127.0.0.1, which a profile's `localhost` does not match. */
function forJava({ env }: Access): Environment {
  return {
    JAVA_TOOL_OPTIONS: `-Djava.net.preferIPv4Stack=true ${env.JAVA_TOOL_OPTIONS ?? ''}`.trim(),
  };
}

export const seatbelt: Sandbox = {
  canMount: false,
  hasOverlay: false,
  wrap(argv, access) {
    const view = viewOf(access, [], false);
    return {
      argv: [SANDBOX_EXEC, ...seatbeltArguments(access, view), '--', ...argv],
      cwd: access.cwd,
      env: {
        ...sandboxEnvironment(access.temp, access.env),
        ...view.env,
        ...toCopies(view),
        ...forJava(access),
      },
      lacks: view.lacks,
    };
  },
};
