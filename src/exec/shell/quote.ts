export type Dialect = 'posix' | 'powershell';

const OWN_DIALECT: Dialect = process.platform === 'win32' ? 'powershell' : 'posix';

export function inQuotes(text: string, dialect: Dialect): string {
  // PowerShell also takes curly quotes for quotes.
  return `'${dialect === 'powershell' ? text.replace(/['\u2018-\u201b]/g, '$&$&') : text.replaceAll("'", "'\\''")}'`;
}

/** Makes one word of a command line, by default for this system's shell. */
export function quote(word: string, dialect = OWN_DIALECT): string {
  const plain = dialect === 'posix' ? /^[\w./=:@+-]+$/ : /^[\w./=:+-]+$/;
  return plain.test(word) ? word : inQuotes(word, dialect);
}
