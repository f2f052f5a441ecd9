import type { ToolSpec } from './model';

interface ParameterSchema {
  type?: string | string[];
  enum?: unknown[];
  items?: ParameterSchema;
  properties?: Record<string, ParameterSchema>;
  required?: string[];
}

function typeOf(schema: ParameterSchema | undefined): string {
  if (schema?.enum) return schema.enum.map((value) => JSON.stringify(value)).join('|');
  if (schema?.type === 'array') return `${typeOf(schema.items)}[]`;
  if (!schema?.properties) return [schema?.type ?? 'any'].flat().join('|');
  const fields = Object.entries(schema.properties).map(
    ([name, field]) => `${name}${schema.required?.includes(name) ? '' : '?'}: ${typeOf(field)}`,
  );
  return `{${fields.join(', ')}}`;
}

/** Describes a tool in one line, such as `read_file({path: string, offset?: integer})`. */
export function signatureOf({ name, parameters }: ToolSpec): string {
  return `${name}(${typeOf(parameters as ParameterSchema)})`;
}
