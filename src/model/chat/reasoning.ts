import * as z from 'zod';

const ThinkingBlock = z.looseObject({});
type ThinkingBlock = z.infer<typeof ThinkingBlock>;

const TEXT_FIELDS = ['text', 'summary', 'thinking'];

/** A provider streams a block of reasoning in fragments, and checks its signature against the whole. */
function joined(fragments: ThinkingBlock[]): ThinkingBlock[] {
  const blocks: ThinkingBlock[] = [];
  for (const fragment of fragments) {
    const open = blocks.at(-1);
    const goesOn =
      open &&
      !open.signature &&
      open.type === fragment.type &&
      (open.index ?? 0) === (fragment.index ?? open.index ?? 0) &&
      TEXT_FIELDS.some((field) => typeof open[field] === 'string') &&
      fragment.data === undefined;
    if (!goesOn) {
      blocks.push({ ...fragment });
      continue;
    }
    for (const [field, value] of Object.entries(fragment)) {
      const isText = TEXT_FIELDS.includes(field) && typeof value === 'string';
      // With its signature, LiteLLM repeats the whole text.
      if (isText && fragment.signature && value === open[field]) continue;
      open[field] = isText ? `${open[field] ?? ''}${value}` : value || (open[field] ?? value);
    }
  }
  return blocks;
}

// Blocks are joined on reading, since older chats hold the fragments.
const Blocks = z.array(ThinkingBlock).transform(joined).optional();

/** What a Chat Completions provider wants back, in the form in which it came. */
export const ChatReplay = z.object({
  /** DeepSeek, llama.cpp and most others use this field. */
  reasoning_content: z.string().optional(),
  /** Ollama and vLLM use this field. */
  reasoning: z.string().optional(),
  /** Mistral sends this as a part of the content. */
  thinking: z.string().optional(),
  /** OpenRouter uses this field. */
  reasoning_details: Blocks,
  /** LiteLLM uses this field. */
  thinking_blocks: Blocks,
  /** Gemini sends one entry for each call. */
  extra_content: z.array(z.unknown()).optional(),
});
export type ChatReplay = z.infer<typeof ChatReplay>;

const Text = z.string().nullish().catch(undefined);

/** The fields of a delta that hold reasoning. */
export const ReasoningDelta = z.object({
  reasoning: Text,
  reasoning_content: Text,
  reasoning_details: z.array(ThinkingBlock).nullish(),
  thinking_blocks: z.array(ThinkingBlock).nullish(),
});

/** Collects a reply's reasoning, for the user and for the provider. */
export class Reasoning {
  text = '';
  private readonly kept: ChatReplay = {};

  /** Returns the text that is new. Servers send it in several fields at once. */
  add(delta: z.infer<typeof ReasoningDelta>, thinking: string): string {
    const { kept } = this;
    const texts = {
      reasoning_content: delta.reasoning_content,
      reasoning: delta.reasoning || undefined,
      thinking: thinking || undefined,
    };
    for (const field of ['reasoning_content', 'reasoning', 'thinking'] as const) {
      if (typeof texts[field] === 'string') kept[field] = (kept[field] ?? '') + texts[field];
    }
    for (const field of ['reasoning_details', 'thinking_blocks'] as const) {
      if (!delta[field]?.length) continue;
      kept[field] ??= [];
      kept[field].push(...delta[field]);
    }
    const inDetails = delta.reasoning_details?.map(({ text, summary }) =>
      Text.parse(text ?? summary),
    );
    const added =
      delta.reasoning_content || delta.reasoning || thinking || inDetails?.join('') || '';
    this.text += added;
    return added;
  }

  /** Returns undefined if the provider sent nothing that it could want back. */
  replay(extras: unknown[]): ChatReplay | undefined {
    const { reasoning, ...kept } = this.kept;
    const isOnlyForm = Object.keys(kept).length === 0;
    const replay = {
      ...kept,
      ...(reasoning && isOnlyForm && { reasoning }),
      ...(extras.some(Boolean) && { extra_content: extras.map((extra) => extra ?? null) }),
    };
    return Object.keys(replay).length > 0 ? ChatReplay.parse(replay) : undefined;
  }
}
