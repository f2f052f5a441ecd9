import * as z from 'zod';
import { newId } from '../../util/hash';
import { argumentsIn, type ToolCall } from '../model';

export const CallDelta = z.object({
  index: z.number().nullish(),
  id: z.string().nullish(),
  function: z
    .object({
      name: z.string().nullish(),
      arguments: z.union([z.string(), z.looseObject({})]).nullish(),
    })
    .nullish(),
  extra_content: z.unknown().optional(),
});
type CallDelta = z.infer<typeof CallDelta>;

interface PartialCall extends ToolCall {
  index: number | undefined;
  extra?: unknown;
}

const isWhole = ({ arguments: json }: PartialCall): boolean =>
  json.trimEnd().endsWith('}') && argumentsIn(json) !== undefined;

/** Puts streamed tool calls together. */
export class Calls {
  private readonly parts: PartialCall[] = [];

  /** Returns how many characters the delta held. */
  add(delta: CallDelta): number {
    const call = this.callFor(delta);
    const given = delta.function?.arguments ?? '';
    const args = typeof given === 'string' ? given : JSON.stringify(given);
    call.id ||= delta.id ?? '';
    call.name ||= delta.function?.name ?? '';
    call.extra ??= delta.extra_content;
    // Some servers open a call with an empty object, and then stream its arguments.
    if (call.arguments === '{}' && args.trim()) call.arguments = args;
    else if (args !== '{}' || !isWhole(call)) call.arguments += args;
    return args.length || 1;
  }

  get extras(): unknown[] {
    return this.parts.map(({ extra }) => extra);
  }

  finish(): ToolCall[] {
    return this.parts.map(({ id, name, arguments: args }) => ({
      id: id || `call_${newId()}`,
      name,
      arguments: args,
    }));
  }

  /** Servers leave out the index or the id, give every call the same one, or change it midway. */
  private callFor({ id, index: stated, function: given }: CallDelta): PartialCall {
    const index = stated ?? undefined;
    const atIndex = this.parts.filter((call) => index === undefined || call.index === index);
    const known = id ? atIndex.findLast((call) => call.id === id) : undefined;
    const open = known ?? atIndex.at(-1);
    if (open && !(given?.name && open.name)) return open;
    if (open) {
      const hasNewId = Boolean(id && open.id && !known);
      const isAnother =
        given?.name !== open.name ||
        (hasNewId && (open.arguments === '' || isWhole(open))) ||
        (open.arguments !== '{}' && isWhole(open) && (!known || Boolean(given.arguments)));
      if (!isAnother) return open;
    }
    const call = { id: '', name: '', arguments: '', index };
    this.parts.push(call);
    return call;
  }
}
