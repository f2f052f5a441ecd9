type Schema = Record<string, unknown>;

const CHOICES = ['anyOf', 'oneOf', 'allOf'];
/** What providers refuse or ignore. The server still checks its own arguments. */
const DROPPED = ['$schema', '$id', 'id', '$comment', '$defs', 'definitions', '$ref', 'examples'];
const MAX_DEPTH = 20;
// References can multiply a small schema without end.
const MAX_REFERENCES = 200;

function isSchema(value: unknown): value is Schema {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function target(root: Schema, reference: string): unknown {
  const steps = reference.startsWith('#') ? reference.split('/').slice(1) : [reference];
  return steps.reduce<unknown>(
    (at, step) => (at as Schema | undefined)?.[step.replaceAll('~1', '/').replaceAll('~0', '~')],
    root,
  );
}

function requiredOf({ required }: Schema): string[] {
  return Array.isArray(required) ? required.filter((name) => typeof name === 'string') : [];
}

/** Writes out references, and puts right what older drafts and careless servers have. */
function plain(root: Schema): Schema {
  let references = 0;
  const visit = (given: unknown, above: unknown[]): Schema => {
    if (!isSchema(given) || above.length > MAX_DEPTH) return {};
    if (above.includes(given)) return { type: 'object' };
    const inner = (value: unknown): Schema => visit(value, [...above, given]);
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
      (name) => name in ((schema.properties ?? {}) as Schema),
    );
    delete schema.required;
    return required.length > 0 ? { ...schema, required } : schema;
  };
  return visit(root, []);
}

/** A tool's parameters as every provider takes them: one object, with no choice at its top. */
export function adaptSchema(given: Schema): Schema {
  const { anyOf = [], oneOf = [], allOf = [], enum: _enum, not: _not, ...top } = plain(given);
  const always = [...(allOf as Schema[]), top];
  const parts = [...(anyOf as Schema[]), ...(oneOf as Schema[]), ...always];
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
export function withoutSkipped(args: Schema, parameters: Schema): Schema {
  const properties = parameters.properties as Schema;
  const isSkipped = ([name, value]: [string, unknown]): boolean =>
    value === null && !requiredOf(parameters).includes(name) && !takesNull(properties[name]);
  return Object.fromEntries(Object.entries(args).filter((entry) => !isSkipped(entry)));
}
