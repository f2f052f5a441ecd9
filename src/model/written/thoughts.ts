import type { ModelRequest, Reply } from '../model';

type OnDelta = ModelRequest['onDelta'];

const TAGS = [
  ['<think>', '</think>'],
  ['<thinking>', '</thinking>'],
  ['<thought>', '</thought>'],
  ['[THINK]', '[/THINK]'],
] as const;

interface Split {
  reasoning: string;
  text: string;
}

/** A reply may open with its reasoning in tags. While it streams, what could be half a tag is in neither part. */
function split(written: string, isWhole: boolean): Split {
  const start = written.trimStart();
  const [open, close] = TAGS.find(([tag]) => start.startsWith(tag)) ?? [];
  if (!open || !close) {
    const mayOpen = !isWhole && TAGS.some(([tag]) => tag.startsWith(start));
    return { reasoning: '', text: mayOpen ? '' : written };
  }
  const end = start.indexOf(close);
  if (end === -1)
    return { reasoning: start.slice(open.length, isWhole ? undefined : -close.length), text: '' };
  return {
    reasoning: start.slice(open.length, end),
    text: start.slice(end + close.length).trimStart(),
  };
}

/** Streams reasoning that a reply opens with in tags on the reasoning channel. */
export function divertingThoughts(onDelta: OnDelta): OnDelta {
  let written = '';
  let shown: Split = { reasoning: '', text: '' };
  return (channel, delta) => {
    if (channel !== 'text' || shown.text) return onDelta(channel, delta);
    written += delta;
    const now = split(written, false);
    const reasoning = now.reasoning.slice(shown.reasoning.length);
    shown = now;
    if (reasoning) onDelta('reasoning', reasoning);
    if (now.text) onDelta('text', now.text);
  };
}

export function withThoughtsApart(reply: Reply): Reply {
  const { reasoning, text } = split(reply.text, true);
  return { ...reply, text, reasoning: reasoning || reply.reasoning };
}
