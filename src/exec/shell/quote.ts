/** One word of a command line, in this system's shell. */
export function quote(word: string): string {
  if (/^[\w./=:+-]+$/.test(word)) return word;
  const isPowerShell = process.platform === 'win32';
  return `'${isPowerShell ? word.replace(/['\u2018-\u201b]/g, '$&$&') : word.replaceAll("'", "'\\''")}'`;
}
