import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

export interface Shell {
  /** As the prompt names it. */
  name: string;
  dialect: 'posix' | 'powershell';
  argv(command: string): string[];
  /** Advice on a mistake that this shell reports obscurely. */
  hint?(command: string): string | undefined;
}

export function findProgram(name: string, path = process.env.PATH ?? ''): string | undefined {
  const folders = path.split(delimiter).filter(Boolean);
  return folders.map((folder) => join(folder, name)).find((file) => existsSync(file));
}

export function powerShell(program: string): Shell {
  const isLegacy = !/pwsh(\.exe)?$/i.test(program);
  return {
    name: isLegacy ? 'Windows PowerShell 5.1 (no && or ||; use ;)' : 'PowerShell 7',
    dialect: 'powershell',
    argv(command) {
      const script = [
        '[Console]::OutputEncoding = $OutputEncoding = [Text.UTF8Encoding]::new($false)',
        "$ProgressPreference = 'SilentlyContinue'",
        command,
        'if (-not $?) { if ($LASTEXITCODE) { exit $LASTEXITCODE } else { exit 1 } }',
      ].join('\n');
      // Encoding the script spares it Windows' quoting rules.
      const encoded = Buffer.from(script, 'utf16le').toString('base64');
      return [
        program,
        '-NoProfile',
        '-NonInteractive',
        '-OutputFormat',
        'Text',
        '-EncodedCommand',
        encoded,
      ];
    },
    hint: (command) =>
      isLegacy && /&&|\|\|/.test(command)
        ? 'PowerShell 5.1 has no && or ||. Write: first; if ($?) { second }'
        : undefined,
  };
}

/** Bash even where the user's own shell differs, because the command rules read its grammar. */
export function detectShell(): Shell {
  if (process.platform === 'win32') return powerShell(findProgram('pwsh.exe') ?? 'powershell.exe');
  const bash = findProgram('bash');
  return {
    name: bash ? 'bash' : 'sh',
    dialect: 'posix',
    argv: (command) => [bash ?? '/bin/sh', '-c', command],
  };
}
