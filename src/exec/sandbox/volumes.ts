import { readFileSync } from 'node:fs';

/** Without privileges, Linux refuses an overlay on a folder with a volume mounted inside. */
export function holdsAVolume(folder: string): boolean {
  return readFileSync('/proc/self/mountinfo', 'utf8')
    .split('\n')
    .map((line) => line.split(' ')[4] ?? '')
    .map((dir) =>
      dir.replace(/\\(\d{3})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 8))),
    )
    .some((dir) => dir.startsWith(`${folder}/`));
}
