import * as z from 'zod';
import type { ToolSpec } from '../model/model';
import type { Situation, Tool } from './tool';

const specs = new WeakMap<Tool, { omitted: string; spec: ToolSpec }>();

// Bounds and defaults cost tokens and some servers drop them, so descriptions state what matters.
function withoutBounds({ jsonSchema }: { jsonSchema: Record<string, unknown> }): void {
  for (const key of ['minimum', 'maximum', 'exclusiveMinimum', 'minLength', 'default']) {
    delete jsonSchema[key];
  }
}

function parametersOf(tool: Tool): Record<string, unknown> {
  if (tool.parameters) return tool.parameters;
  const { $schema: _, ...schema } = z.toJSONSchema(tool.schema, {
    io: 'input',
    override: withoutBounds,
  });
  return schema;
}

function without(parameters: Record<string, unknown>, omitted: string[]): Record<string, unknown> {
  if (omitted.length === 0) return parameters;
  const kept = Object.entries(parameters.properties ?? {}).filter(
    ([key]) => !omitted.includes(key),
  );
  return { ...parameters, properties: Object.fromEntries(kept) };
}

/**
 * Returns the same object for as long as the spec is unchanged, so that what is made from it can be
 * cached.
 */
export function specOf(tool: Tool, situation: Situation): ToolSpec {
  const omitted = tool.omits?.(situation) ?? [];
  const known = specs.get(tool);
  if (known?.omitted === omitted.join()) return known.spec;
  const { name, description } = tool;
  const spec = { name, description, parameters: without(parametersOf(tool), omitted) };
  specs.set(tool, { omitted: omitted.join(), spec });
  return spec;
}
