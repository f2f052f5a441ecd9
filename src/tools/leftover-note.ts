import { messageOf, Problem } from '../util/errors';
import { joinLines } from '../util/text';
import type { ToolOutput } from './output';
import type { ToolContext } from './tool';

/**
 * Adds a note about leftovers to a tool that looks at `path`, since on a draft a build's output is
 * not where the tool looks.
 */
export function notingLeftovers<Args extends { path: string }>(
  run: (args: Args, context: ToolContext) => Promise<ToolOutput>,
): (args: Args, context: ToolContext) => Promise<ToolOutput> {
  return async (args, context) => {
    if (!context.situation.drafting) return run(args, context);
    const note = await context.commands.noteOn(context.files.resolve(args.path, 'read'));
    if (!note) return run(args, context);
    const output = await run(args, context).catch((error) => {
      throw new Problem(joinLines(messageOf(error), note));
    });
    return { ...output, text: joinLines(output.text, note) };
  };
}
