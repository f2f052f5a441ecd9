import { join } from 'node:path';
import { findProgram } from '../../util/find-program';
import { writeWhole } from '../../util/stored';
import { statAt } from '../../workspace/list-tree';
import { type Dialect, inQuotes } from './quote';

export interface Shell {
  /** The prompt calls the shell by this name. */
  name: string;
  dialect: Dialect;
  /**
   * Returns the arguments that run a command. The shell may put the command in `file`, which the
   * caller removes afterwards.
   */
  argv(command: string, file: string): Promise<string[]>;
  /** Gives advice on a mistake that this shell reports obscurely. */
  hint?(command: string): string | undefined;
}

/** The Windows Store installs a link that cannot be followed, and that runs all the same. */
function storePowerShell(): string | undefined {
  const link = join(process.env.LOCALAPPDATA ?? '/', 'Microsoft', 'WindowsApps', 'pwsh.exe');
  return statAt(link) && link;
}

// On 5.1, a program that only writes to a redirected stderr counts as failed.
const NOTE_STATUS = `$global:redlineStatus = if ($?) { 0 } elseif ($LASTEXITCODE) { $LASTEXITCODE } elseif ($Error[0].FullyQualifiedErrorId -like 'NativeCommandError*') { 0 } else { 1 }`;

export function powerShell(program: string): Shell {
  const isLegacy = !/pwsh(\.exe)?$/i.test(program);
  return {
    name: isLegacy ? 'Windows PowerShell 5.1 (no && or ||; use ;)' : 'PowerShell 7',
    dialect: 'powershell',
    // A file spares the command Windows' quoting rules, and its limit on a line's length.
    async argv(command, file) {
      await writeWhole(file, `${command}\n\n${NOTE_STATUS}`);

      const path = inQuotes(file, 'powershell');
      const line = [
        // A managed machine may run PowerShell in ConstrainedLanguage, which allows no call to .NET.
        "$redlineIsFull = $ExecutionContext.SessionState.LanguageMode -eq 'FullLanguage'",
        'if ($redlineIsFull) { [Console]::OutputEncoding = $OutputEncoding = [Text.UTF8Encoding]::new($false) }',
        "$ProgressPreference = 'SilentlyContinue'",
        '$redlineStatus = 0',
        `$redlineText = Get-Content -Raw -Encoding UTF8 -LiteralPath ${path}`,
        '$redlineScript = { Invoke-Expression $redlineText }',
        'if ($redlineIsFull) { try { $redlineScript = [scriptblock]::Create($redlineText) } catch { [Console]::Error.WriteLine($_.Exception.GetBaseException().Message); exit 1 } }',
        // A table is printed only once its pipeline has ended, so that must come before the exit.
        'try { . $redlineScript | Out-Default } catch { $_ | Out-Default; exit 1 }',
        'exit $redlineStatus',
      ].join('; ');
      // The default policy blocks npm.ps1.
      const flags = ['-NoProfile', '-NonInteractive', '-ExecutionPolicy', 'Bypass'];
      return [program, ...flags, '-Command', line];
    },
    hint: (command) =>
      isLegacy && /&&|\|\|/.test(command)
        ? 'PowerShell 5.1 has no && or ||. Write: first; if ($?) { second }'
        : undefined,
  };
}

/**
 * Picks bash even where the user's own shell differs, because the command rules read bash's
 * grammar.
 */
export function detectShell(): Shell {
  if (process.platform === 'win32')
    return powerShell(findProgram('pwsh') ?? storePowerShell() ?? 'powershell.exe');
  const bash = findProgram('bash');
  return {
    name: bash ? 'bash' : 'sh',
    dialect: 'posix',
    argv: async (command) => [bash ?? '/bin/sh', '-c', command],
  };
}
