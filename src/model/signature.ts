import type { ToolSpec } from './model';

interface Schema {
  type?: string | string[];
  enum?: unknown[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
}

function typeOf(schema: Schema | undefined): string {
  if (schema?.enum) return schema.enum.map((value) => JSON.stringify(value)).join('|');
  if (schema?.type === 'array') return `${typeOf(schema.items)}[]`;
  if (!schema?.properties) return [schema?.type ?? 'any'].flat().join('|');
  const fields = Object.entries(schema.properties).map(
    ([name, field]) => `${name}${schema.required?.includes(name) ? '' : '?'}: ${typeOf(field)}`,
  );
  return `{${fields.join(', ')}}`;
}

/** For example `read_file({path: string, offset?: integer})`. */
export function signatureOf({ name, parameters }: ToolSpec): string {
  return `${name}(${typeOf(parameters as Schema)})`;
}
