type JsonSchema = Record<string, unknown>;

const CHOICES = ['anyOf', 'oneOf', 'allOf'];
/** Providers refuse or ignore these keywords. The server still checks its own arguments. */
const DROPPED = ['$schema', '$id', 'id', '$comment', '$defs', 'definitions', '$ref', 'examples'];
const MAX_DEPTH = 20;
// References can multiply a small schema without end.
const MAX_REFERENCES = 200;

function isSchema(value: unknown): value is JsonSchema {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function target(root: JsonSchema, reference: string): unknown {
  const steps = reference.startsWith('#') ? reference.split('/').slice(1) : [reference];
  return steps.reduce<unknown>(
    (at, step) =>
      (at as JsonSchema | undefined)?.[step.replaceAll('~1', '/').replaceAll('~0', '~')],
    root,
  );
}

function requiredOf({ required }: JsonSchema): string[] {
  return Array.isArray(required) ? required.filter((name) => typeof name === 'string') : [];
}

/** Writes out references, and puts right what older drafts and careless servers have. */
function plain(root: JsonSchema): JsonSchema {
  let references = 0;
  const visit = (given: unknown, above: unknown[]): JsonSchema => {
    if (!isSchema(given) || above.length > MAX_DEPTH) return {};
    if (above.includes(given)) return { type: 'object' };
    const inner = (value: unknown): JsonSchema => visit(value, [...above, given]);
    const { $ref } = given;
    const schema =
      typeof $ref === 'string' && references++ < MAX_REFERENCES ? inner(target(root, $ref)) : {};
    for (const [key, value] of Object.entries(given)) {
      const isOldBound = key.startsWith('exclusiveM') && typeof value === 'boolean';
      if (DROPPED.includes(key) || isOldBound || value === null) continue;
      if (key === 'properties' || key === 'patternProperties') {
        const entries = Object.entries(isSchema(value) ? value : {});
        schema[key] = Object.fromEntries(entries.map(([name, one]) => [name, inner(one)]));
      } else if (CHOICES.includes(key) || key === 'prefixItems') {
        schema[key] = [value].flat().map(inner);
      } else if (key === 'items') {
        schema.items = Array.isArray(value) ? { anyOf: value.map(inner) } : inner(value);
      } else {
        schema[key] = key === 'additionalProperties' && isSchema(value) ? inner(value) : value;
      }
    }
    if ([schema.type].flat().includes('array')) schema.items ??= {};
    const required = requiredOf(schema).filter(
      (name) => name in ((schema.properties ?? {}) as JsonSchema),
    );
    delete schema.required;
    return required.length > 0 ? { ...schema, required } : schema;
  };
  return visit(root, []);
}

/**
 * Puts a tool's parameters in the form that every provider takes: one object, with no choice at its
 * top.
 */
export function adaptSchema(given: JsonSchema): JsonSchema {
  const { anyOf = [], oneOf = [], allOf = [], enum: _enum, not: _not, ...top } = plain(given);
  const always = [...(allOf as JsonSchema[]), top];
  const parts = [...(anyOf as JsonSchema[]), ...(oneOf as JsonSchema[]), ...always];
  const forms = new Map<string, Map<string, unknown>>();
  for (const [name, form] of parts.flatMap((part) => Object.entries(part.properties ?? {}))) {
    forms.set(name, (forms.get(name) ?? new Map()).set(JSON.stringify(form), form));
  }
  const properties = [...forms].map(([name, all]) => {
    const choices = [...all.values()];
    return [name, choices.length > 1 ? { anyOf: choices } : choices[0]];
  });
  const required = [...new Set(always.flatMap(requiredOf))];
  return {
    ...top,
    type: 'object',
    properties: Object.fromEntries(properties),
    ...(required.length > 0 && { required }),
  };
}

function takesNull(schema: unknown): boolean {
  if (!isSchema(schema)) return false;
  const choices = [schema.anyOf, schema.oneOf].flat();
  return (
    [schema.type].flat().includes('null') || schema.nullable === true || choices.some(takesNull)
  );
}

/** Some models send null for each argument that they skip. */
export function withoutSkipped(args: JsonSchema, parameters: JsonSchema): JsonSchema {
  const properties = parameters.properties as JsonSchema;
  const isSkipped = ([name, value]: [string, unknown]): boolean =>
    value === null && !requiredOf(parameters).includes(name) && !takesNull(properties[name]);
  return Object.fromEntries(Object.entries(args).filter((entry) => !isSkipped(entry)));
}
