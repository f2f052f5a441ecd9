import { estimateTokens } from '../chat/history';
import type { ToolSpec } from '../model/model';
import { applyPatch } from '../tools/apply-patch';
import { editFile } from '../tools/edit-file';
import { specOf } from '../tools/spec';
import { sum } from '../util/lists';
import { type ProjectFacts, systemPrompt } from './prompt';
import type { Toolset } from './toolset';

/** What goes before the history in every request. */
export interface Preamble {
  system: string;
  tools: ToolSpec[];
  tokens: number;
}

export function preambleOf(toolset: Toolset, project: ProjectFacts): Preamble {
  const { situation } = toolset;
  const { window, compact, hasShell, patches, readOnly, drafting } = situation;
  const system = systemPrompt({
    ...project,
    shell: hasShell && !readOnly ? project.shell : undefined,
    readOnly,
    drafting,
    compact,
    editTool: (patches ? applyPatch : editFile).name,
    servers: readOnly ? [] : toolset.toolbox.instructions(window),
  });
  const tools = toolset.offered.map((tool) => specOf(tool, situation));
  const tokens = sum([system, ...tools.map((tool) => JSON.stringify(tool))].map(estimateTokens));
  return { system, tools, tokens };
}
