import { messageOf } from '../util/errors';
import type { Model, ModelRequest, Reply } from './model';

export interface Diagnosis {
  ok: boolean;
  text: string;
}

const COMFORTABLE_WINDOW = 16_385;
const RAISE_WINDOW =
  'Raise it to 32k or more: OLLAMA_CONTEXT_LENGTH for Ollama, --ctx-size for llama.cpp, Context Length in LM Studio.';
const PROBE_TOOL = {
  name: 'read_file',
  description: 'Read a file.',
  parameters: { type: 'object', properties: { path: { type: 'string' } }, required: ['path'] },
};

function windowLine(told: number | undefined, stated: number | undefined): Diagnosis {
  if (told === undefined) {
    const used = stated
      ? `your setting of ${stated} tokens is used`
      : '128k is assumed. Set the context window if it is another size';
    return { ok: true, text: `Context: the window is not known, so ${used}.` };
  }
  const ok = told >= COMFORTABLE_WINDOW;
  return {
    ok,
    text: `Context: ${told} tokens.${ok ? '' : ` That leaves room for only the core tools. ${RAISE_WINDOW}`}`,
  };
}

/** Tries a model with two small requests, and says what to change. */
export async function diagnose(
  model: Model,
  statedWindow: number | undefined,
  signal: AbortSignal,
): Promise<Diagnosis[]> {
  const lines: Diagnosis[] = [];
  let pieces = 0;
  const ask = (text: string, tools: ModelRequest['tools']): Promise<Reply> =>
    model.complete({
      system: 'You are a coding agent.',
      messages: [{ role: 'user', text }],
      tools,
      signal,
      onDelta: () => pieces++,
    });
  try {
    const window = await model.contextWindow(signal);
    const { usage } = await ask('Count from one to thirty, in words.', []);
    lines.push({ ok: true, text: `${model.name} answers.` });
    lines.push(
      pieces > 1
        ? { ok: true, text: 'Streaming works.' }
        : {
            ok: false,
            text: 'The reply came in one piece. Turn off buffering in any proxy in between.',
          },
    );
    if (!usage) {
      lines.push({ ok: true, text: 'It reports no token counts, so the meter estimates them.' });
    }

    const { calls } = await ask('Use the read_file tool to read notes.txt.', [PROBE_TOOL]);
    lines.push(
      calls[0]?.name === PROBE_TOOL.name
        ? { ok: true, text: 'Tool calls work.' }
        : {
            ok: false,
            text: 'It did not call a tool when asked. Set the tool protocol to text, or choose a model trained for tools.',
          },
    );
    lines.push(windowLine(window, statedWindow));
  } catch (error) {
    signal.throwIfAborted();
    lines.push({ ok: false, text: messageOf(error) });
  }
  return lines;
}

export function describeDiagnosis(lines: Diagnosis[]): string {
  return lines.map(({ ok, text }) => `${ok ? '✓' : '✗'} ${text}`).join('\n');
}
