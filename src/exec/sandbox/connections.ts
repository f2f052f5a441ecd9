import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { statAt } from '../../workspace/list-tree';
import type { Connections } from '../place';

const NOTES_COUNTERS = '"$@"; status=$?; cat /proc/net/snmp* >"$0" 2>/dev/null; exit $status';
const MAX_BYTES = 64 * 1024;

/** The kernel lists some counters as a line of names over a line of values, and others in pairs. */
function countersIn(text: string): Map<string, number> {
  const counters = new Map<string, number>();
  const rows = text.split('\n').map((line) => line.trim().split(/\s+/));
  for (const [index, [group = '', ...names]] of rows.entries()) {
    const [nextGroup, ...values] = rows[index + 1] ?? [];
    if (!group.endsWith(':')) counters.set(group, Number(names[0]));
    else if (nextGroup === group)
      for (const [at, name] of names.entries()) counters.set(group + name, Number(values[at]));
  }
  return counters;
}

/**
 * On Linux a sandbox has a network of its own, whose counters show whether the command tried to
 * connect. Where there are no counters, it may have.
 */
export function watchConnections(
  argv: string[],
  folder: string,
): { argv: string[]; read(): Connections } {
  const file = join(folder, '.connections');
  const read = (): Connections => {
    const stats = statAt(file);
    const isSound = stats?.isFile() && stats.size < MAX_BYTES;
    const counters = countersIn(isSound ? readFileSync(file, 'latin1') : '');
    if (!counters.has('Tcp:AttemptFails')) return { local: true, remote: true };
    const has = (...names: string[]): boolean => names.some((name) => counters.get(name));
    return {
      local: has('Tcp:AttemptFails'),
      // A name is often looked up through a server on this machine.
      remote: has('Ip:OutNoRoutes', 'Ip6OutNoRoutes', 'Udp:NoPorts'),
    };
  };
  return { argv: ['/bin/sh', '-c', NOTES_COUNTERS, file, ...argv], read };
}
