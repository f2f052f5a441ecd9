import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Run } from '../chat/events';
import { isCheck } from '../chat/turn-summary';
import { findRipgrep, NOT_SOURCE_GLOBS, runRipgrep } from '../search/ripgrep';
import { sha256 } from '../util/hash';
import { ancestorsOf } from '../workspace/paths';
import { listTree } from './list-tree';
import { fingerprint, ignoreRules, type Layer } from './stage';

export interface Evidence {
  status: 'passed' | 'failed' | 'stale' | 'unverified';
  run: Run;
}

const PARALLEL_STATS = 200;
const INSTALLS =
  /^((npm|pnpm|yarn|bun) (i|ci|install|add)|yarn$|(\S*python[\d.]* -m |uv |\S*\/)?pip3? install|uv (sync|add)|(poetry|bundle|composer) (install|add|require))( |$)/;

/** Identifies everything that a command saw in place of the disk. */
export function contentKey(content: Layer): string {
  return sha256(
    [...content]
      .map(([path, state]) => `${path}\0${fingerprint(state)}`)
      .sort()
      .join('\0'),
  );
}

async function sourceFiles(dir: string): Promise<string[]> {
  const ripgrep = findRipgrep();
  if (!ripgrep) return [...(await listTree(dir, ignoreRules(dir))).keys()];
  const files: string[] = [];
  await runRipgrep(
    ripgrep,
    ['--files', '--hidden', '--no-require-git', ...NOT_SOURCE_GLOBS],
    { cwd: dir },
    (line) => files.push(line) > 0,
  );
  return files;
}

/**
 * When a source file was last saved, added or removed. It is read when evidence is shown, since
 * hashing the whole repository for every command would cost more than most commands.
 */
export async function lastChangeIn(dir: string): Promise<number> {
  const files = await sourceFiles(dir);
  const folders = new Set(['']);
  let latest = 0;
  const look = async (paths: string[]): Promise<void> => {
    const stats = await Promise.all(
      paths.map((path) => lstat(join(dir, path)).catch(() => undefined)),
    );
    latest = Math.max(latest, ...stats.map((entry) => entry?.ctimeMs ?? Date.now()));
  };
  while (files.length > 0) {
    const batch = files.splice(-PARALLEL_STATS);
    const unseen = [...new Set(batch.flatMap(ancestorsOf))].filter(
      (folder) => !folders.has(folder),
    );
    for (const folder of unseen) folders.add(folder);
    await look([...batch, ...unseen]);
  }
  await look(['']);
  return latest;
}

function installPart(command: string): string | undefined {
  const parts = command.split(/&&|;|\n/).map((part) => part.trim());
  const last = parts.findLastIndex((part) => INSTALLS.test(part));
  const kept = parts
    .slice(0, last + 1)
    .filter((part) => INSTALLS.test(part) || /^(cd|source|\.) | -m venv /.test(part));
  return kept.join(' && ') || undefined;
}

/** The installs that ran on the draft. What they fetched is ignored output, which is not accepted. */
export function installsAmong(runs: Run[]): string[] {
  const onDraft = runs.filter(({ content, exitCode }) => content && exitCode !== null);
  return [...new Set(onDraft.flatMap(({ command }) => installPart(command) ?? []))];
}

/** For each check, its latest run on exactly this content or, failing that, its latest. Newest last. */
export function evidenceFor(runs: Run[], content: string, lastChange: number): Evidence[] {
  const byCommand = new Map<string, Evidence>();
  for (const run of runs.filter(
    (candidate) =>
      candidate.content &&
      isCheck(candidate) &&
      installPart(candidate.command) !== candidate.command,
  )) {
    const isFresh = run.content === content && lastChange <= run.startedAt + 1;
    const outcome = run.exitCode === 0 ? 'passed' : 'failed';
    if (!isFresh && (byCommand.get(run.command)?.status ?? 'stale') !== 'stale') continue;
    byCommand.delete(run.command);
    byCommand.set(run.command, {
      run,
      status: isFresh ? (run.unverified ? 'unverified' : outcome) : 'stale',
    });
  }
  return [...byCommand.values()];
}
