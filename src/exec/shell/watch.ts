import { resolve } from 'node:path';
import type { Step } from './steps';

/** What a step did, whatever the rest of its line made of that. */
export interface Watched {
  exitCode: number;
  /** The step ran in this folder. */
  cwd: string;
  /**
   * Holds what the step printed before any filter, if the line's output does not show that plainly.
   */
  piped: string;
}

export const BROKEN_PIPE = 141;

const MARK = '\x1eredline-step';

// Descriptor 5 is the record. A filter that leaves early, such as `head`, must not end the step,
// unless that has printed 256 MB.
// The functions are all on one line, so that the line numbers in the shell's own messages hold.
const FUNCTIONS = [
  '_redline_copy() { trap "" PIPE; ulimit -f 262144 2>/dev/null; exec tee -a /dev/fd/5 2>/dev/null; };',
  '_redline() { local _step=$1 _output=$2 _status; shift 2;',
  'if [ "$_output" != piped ]; then "$@" 5>&- && _status=0 || _status=$?;',
  'elif [ /dev/fd/1 -ef /dev/fd/2 ]; then',
  '"$@" 2>&1 5>&- | _redline_copy && _status=$PIPESTATUS || _status=$PIPESTATUS;',
  'else "$@" 5>&- | _redline_copy && _status=$PIPESTATUS || _status=$PIPESTATUS; fi;',
  `printf '${MARK} %s %s %s\\n' "$_step" "$_status" "$(pwd -P)" >&5; return "$_status"; };`,
].join(' ');

/** A line cannot be watched if it has its own use for the record's descriptor. */
export function canWatch(line: string): boolean {
  return !/(^|\s)5[<>]|[<>]&5\b/.test(line);
}

/** Rewrites a bash line to record how each of these steps ends. */
export function withWatch(line: string, steps: Step[]): string {
  const lastFirst = [...steps.entries()].sort(([, a], [, b]) => b.start - a.start);
  let watched = line;
  for (const [index, { start, output }] of lastFirst) {
    // Several steps' output could not be told apart in that of the line.
    const kept = steps.length > 1 && output === 'shown' ? 'piped' : output;
    watched = `${watched.slice(0, start)}_redline ${index} ${kept} ${watched.slice(start)}`;
  }
  return `${FUNCTIONS} ${watched}`;
}

/**
 * A step that never ran to its end is missing from the result. If a step ran several times, a
 * failure counts.
 */
export function readRecord(record: string, steps: Step[]): Map<Step, Watched> {
  const watched = new Map<Step, Watched>();
  let end = 0;
  for (const match of record.matchAll(new RegExp(`${MARK} (\\d+) (\\d+) (.*)\\n`, 'g'))) {
    const [whole, index, status, cwd = ''] = match;
    const step = steps[Number(index)];
    if (step && !watched.get(step)?.exitCode) {
      watched.set(step, { exitCode: Number(status), cwd, piped: record.slice(end, match.index) });
    }
    end = match.index + whole.length;
  }
  return watched;
}

/** Other shells keep no record, so there a step counts only if it is the whole line, less a `cd`. */
export function byLineStatus(
  line: string,
  steps: Step[],
  cwd: string,
  exitCode: number | null,
): Map<Step, Watched> {
  const [, folder = '', rest] =
    /^(?:cd +([\w./\\:-]+) *(?:;|&&) *)?(.*?)(?: +2>&1)?$/.exec(line.trim()) ?? [];
  const step = steps.find(({ text }) => text === rest);
  if (!step || exitCode === null) return new Map();
  return new Map([[step, { exitCode, cwd: resolve(cwd, folder), piped: '' }]]);
}
