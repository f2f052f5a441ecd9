import type { Run } from '../exec/run';

const INSTALLS =
  /^((npm|pnpm|yarn|bun) (i|ci|install|add)|yarn$|(\S*python[\d.]* -m |uv |\S*\/)?pip3? install|uv (sync|add)|(poetry|bundle|composer) (install|add|require))( |$)/;
const PREPARES = /^(cd|source|\.) | -m venv /;

/** The part of a command that installs dependencies, with the steps that lead up to it. */
export function installPart(command: string): string | undefined {
  const parts = command.split(/&&|;|\n/).map((part) => part.trim());
  const last = parts.findLastIndex((part) => INSTALLS.test(part));
  const kept = parts
    .slice(0, last + 1)
    .filter((part) => INSTALLS.test(part) || PREPARES.test(part));
  return kept.join(' && ') || undefined;
}

/** The installs that ran on the draft. What they fetched is ignored output, which is not accepted. */
export function installsAmong(runs: Run[]): string[] {
  const onDraft = runs.filter(({ content, exitCode }) => content && exitCode !== null);
  return [...new Set(onDraft.flatMap(({ command }) => installPart(command) ?? []))];
}
