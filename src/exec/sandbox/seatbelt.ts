import { type Access, type Sandbox, sandboxEnvironment } from './sandbox';

export const SANDBOX_EXEC = '/usr/bin/sandbox-exec';

const BASE = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read* ipc-posix-sem ipc-posix-shm)
(allow signal process-info* (target same-sandbox))
(allow file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))`;

const NETWORK = `(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow system-socket)
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.SystemConfiguration.DNSConfiguration"))`;

/** Paths go in as parameters, so that no file name can become part of the profile. */
function seatbeltArguments({ writable, readOnly, hidden, temp, network }: Access): string[] {
  const parameters: string[] = [];
  const rule = (verb: string, path: string): string => {
    const name = `P${parameters.length}`;
    parameters.push(`-D${name}=${path}`);
    return `(${verb} (subpath (param "${name}")))`;
  };
  const holdsWritable = (path: string): boolean =>
    [...writable, temp].some((dir) => dir.startsWith(`${path}/`));
  // The last rule that matches wins.
  const profile = [
    BASE,
    ...(network ? [NETWORK] : []),
    ...hidden.filter(holdsWritable).map((path) => rule('deny file-read-data', path)),
    ...[...writable, temp].map((path) => rule('allow file-read-data file-write*', path)),
    ...readOnly.map((path) => rule('deny file-write*', path)),
    ...hidden
      .filter((path) => !holdsWritable(path))
      .map((path) => rule('deny file-read-data file-write*', path)),
  ];
  return ['-p', profile.join('\n'), ...parameters];
}

export const seatbelt: Sandbox = {
  hasOverlay: false,
  wrap: (argv, access) => ({
    argv: [SANDBOX_EXEC, ...seatbeltArguments(access), '--', ...argv],
    cwd: access.cwd,
    env: sandboxEnvironment(access.temp, access.network),
  }),
};
