import { estimateTokens } from '../chat/history';
import type { ToolSpec } from '../model/model';
import { applyPatch } from '../tools/apply-patch';
import { editFile } from '../tools/edit-file';
import { specOf } from '../tools/spec';
import { areSame, sum } from '../util/lists';
import { systemPrompt } from './prompt';
import { offeredTools, situationOf, type Turn } from './turn';

function promptOf(turn: Turn): string {
  const { compact, hasShell, patches, readOnly, drafting } = situationOf(turn);
  return systemPrompt({
    roots: turn.workspace.roots,
    shell: hasShell && !readOnly ? turn.commands.shell.name : undefined,
    readOnly,
    drafting,
    compact,
    editTool: (patches ? applyPatch : editFile).name,
    entries: turn.entries,
    checks: turn.checks,
    handbook: turn.handbook.prompt,
    servers: readOnly ? [] : turn.toolbox.instructions(turn.window.size),
  });
}

/** What goes before the history in every request. */
export interface Preamble {
  system: string;
  tools: ToolSpec[];
  tokens: number;
}

const specTokens = new WeakMap<ToolSpec, number>();

function tokensOfSpec(spec: ToolSpec): number {
  const tokens = specTokens.get(spec) ?? estimateTokens(JSON.stringify(spec));
  specTokens.set(spec, tokens);
  return tokens;
}

function buildPreamble(turn: Turn): Preamble {
  const situation = situationOf(turn);
  const system = promptOf(turn);
  const tools = offeredTools(turn).map((tool) => specOf(tool, situation));
  return { system, tools, tokens: estimateTokens(system) + sum(tools.map(tokensOfSpec)) };
}

const preambles = new WeakMap<Turn, { inputs: unknown[]; preamble: Preamble }>();

/** Built anew when the window, the mode or what the servers offer has changed. The rest holds for the turn. */
export function preambleOf(turn: Turn): Preamble {
  const [{ toolbox }, { size }] = [turn, turn.window];
  const inputs = [size, turn.policy().mode, ...toolbox.tools(size), ...toolbox.instructions(size)];
  const known = preambles.get(turn);
  if (known && areSame(known.inputs, inputs)) return known.preamble;
  const preamble = buildPreamble(turn);
  preambles.set(turn, { inputs, preamble });
  return preamble;
}
