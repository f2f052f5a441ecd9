import { join } from 'node:path';
import { inQuotes } from '../../exec/shell/quote';
import type { Environment } from '../../util/environment';

/** A script such as `NODE_OPTIONS=--no-warnings jest` would otherwise lose the hook. */
export function nodeWrapper(added: Environment): string {
  const option = inQuotes(added.NODE_OPTIONS ?? '', 'posix');
  return `
# Under its permission model, Node may not read the hook.
case " $* $NODE_OPTIONS " in *" --permission "* | *" --experimental-permission "*) leave; exec "$real" "$@" ;; esac
case $NODE_OPTIONS in *${option}*) ;; *) export NODE_OPTIONS="$NODE_OPTIONS"${option} ;; esac
exec "$real" "$@"`;
}

/**
 * Returns a script that stands in for a program. In `body`, `$real` is the program, `$hooks` the
 * hooks' folder and `$report` a path without its ending. `leave` takes the hooks out of the
 * environment, so that a runner which a test starts is not counted. `finish` notes the status.
 */
export function wrapperOf(
  program: string,
  body: string,
  { hooks, report, added }: { hooks: string; report: string; added: Environment },
): string {
  const quoted = (text: string): string => inQuotes(text, 'posix');
  const removals = Object.entries(added).map(([name, text]) => {
    const piece = quoted(text);
    return `  case $${name} in *${piece}*) ${name}=\${${name}%%${piece}*}\${${name}#*${piece}} ;; esac`;
  });
  return `#!/bin/sh
hooks=${quoted(hooks)}
report=${quoted(report)}.$$
real=$(PATH=\${PATH##*${quoted(`${join(hooks, 'bin')}:`)}}; command -v ${program})
leave() {
${removals.join('\n')}
}
finish() { echo "$1" >"$report.status"; exit "$1"; }
${body}
`;
}
