import * as z from 'zod';
import type { ToolSpec } from '../model/model';
import type { Situation, Tool } from './tool';

const derived = new WeakMap<Tool, Record<string, unknown>>();

// Bounds and defaults cost tokens and some servers drop them, so descriptions state what matters.
function withoutBounds({ jsonSchema }: { jsonSchema: Record<string, unknown> }): void {
  for (const key of ['minimum', 'maximum', 'exclusiveMinimum', 'minLength', 'default']) {
    delete jsonSchema[key];
  }
}

function parametersOf(tool: Tool): Record<string, unknown> {
  let parameters = tool.parameters ?? derived.get(tool);
  if (!parameters) {
    const { $schema: _, ...schema } = z.toJSONSchema(tool.schema, {
      io: 'input',
      override: withoutBounds,
    });
    parameters = schema;
    derived.set(tool, parameters);
  }
  return parameters;
}

export function specOf(tool: Tool, situation: Situation): ToolSpec {
  const { name, description } = tool;
  const parameters = parametersOf(tool);
  const omitted = tool.omits?.(situation) ?? [];
  if (omitted.length === 0) return { name, description, parameters };
  const kept = Object.entries(parameters.properties ?? {}).filter(
    ([key]) => !omitted.includes(key),
  );
  return { name, description, parameters: { ...parameters, properties: Object.fromEntries(kept) } };
}
