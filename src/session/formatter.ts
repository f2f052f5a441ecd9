import { relative } from 'node:path';
import type { Changeset } from '../changes/changeset';
import type { Content, Place } from '../exec/place';
import { plainOutput } from '../exec/process/output';
import { quote } from '../exec/shell/quote';
import type { CommandRunner } from '../host/command-runner';
import type { Boundary } from '../policy/boundary';
import type { ToolOutput } from '../tools/output';
import { messageOf, Problem } from '../util/errors';
import { joinLines, oneLine } from '../util/text';
import { diskPath } from '../workspace/paths';
import { type Change, contentHash, sameState } from '../workspace/workspace';

const SECONDS = 30;

interface FormatterParts {
  command: string | undefined;
  runner: CommandRunner;
  changeset: Changeset;
  boundary: Boundary;
  place(): Promise<Place>;
  signal: AbortSignal;
}

/** Runs the project's formatter on each proposal, apart from the real files, so that the review shows its result. */
export class Formatter {
  /** The formatter is known to leave these contents as they are. */
  private readonly tidy = new Set<string>();

  constructor(private readonly parts: FormatterParts) {}

  readonly format = async (output: ToolOutput): Promise<ToolOutput> => {
    const { command, changeset, signal } = this.parts;
    const { changes = [] } = output;
    // A file that is only moved keeps its bytes.
    const edits = changes.filter(
      ({ next }) => next.kind === 'file' && !changes.some(({ base }) => sameState(base, next)),
    );
    if (!command || edits.length === 0) return output;
    try {
      const content = await changeset.overDisk();
      const unknown = edits.filter(
        ({ base }) => base.kind !== 'absent' && !this.tidy.has(contentHash(base)),
      );
      // Formatting a file that was never formatted would bury the edit.
      const untidy = await this.run(unknown, content);
      const due = edits.filter(({ path }) => !untidy.has(path));
      const shaped = await this.run(
        due,
        new Map([...content, ...changes.map(({ path, next }) => [path, next] as const)]),
      );
      const seen = { ...output.seen };
      for (const { path, next } of due) {
        const hash = contentHash(shaped.get(path) ?? next);
        this.tidy.add(hash);
        if (seen[path]) seen[path] = seen[path].replace(/^\S+/, hash);
      }
      const text = joinLines(
        output.text,
        shaped.size > 0 && `The project's formatter has reshaped ${[...shaped.keys()].join(', ')}.`,
      );
      return {
        ...output,
        text,
        seen,
        changes: changes.map((change) => ({
          ...change,
          next: shaped.get(change.path) ?? change.next,
        })),
      };
    } catch (error) {
      signal.throwIfAborted();
      return {
        ...output,
        text: joinLines(output.text, `It is not formatted. ${oneLine(messageOf(error), 500)}`),
      };
    }
  };

  /** Gives each of these files that the formatter changes. */
  private async run(files: Change[], content: Content): Promise<Content> {
    const { command, runner, changeset, boundary, place, signal } = this.parts;
    if (files.length === 0) return new Map();
    const names = files.map(({ path }) =>
      relative(runner.dir, diskPath(changeset.workspace.roots, path) ?? path),
    );
    const text = `${command} ${names.map((name) => quote(name.replace(/^-/, './-'))).join(' ')}`;
    const request = {
      text,
      folder: '',
      seconds: SECONDS,
      approved: true,
      isCheck: false,
      content,
      boundary,
      signal,
    };
    const { run, changes } = await runner.runRequested({ ...request, place: await place() });
    if (run.exitCode !== 0) throw new Problem(`${text} failed: ${plainOutput(run.output)}`);
    const isOwn = ({ path, next }: Change): boolean =>
      next.kind === 'file' && files.some((file) => file.path === path);
    return new Map(changes.filter(isOwn).map(({ path, next }) => [path, next]));
  }
}
