import type { IncomingMessage } from 'node:http';
import { Stream } from 'openai/core/streaming';

const END_MARK = /\ndata: ?\[DONE\]/;
const END_MARK_BYTES = 32;
const TIME_TO_CLOSE_MS = 1000;

/** Some servers send the end mark and leave the response open. */
async function* untilEndMark(response: IncomingMessage): AsyncGenerator<Buffer> {
  let tail = '';
  try {
    for await (const chunk of response.iterator({ destroyOnReturn: false })) {
      yield chunk;
      tail = tail.slice(-END_MARK_BYTES) + chunk.subarray(-END_MARK_BYTES).toString();
      if (!response.complete && END_MARK.test(tail)) return;
    }
  } finally {
    // A response that is read to its end leaves its connection for the next request.
    response.on('error', () => {}).resume();
    if (!response.complete) setTimeout(() => response.destroy(), TIME_TO_CLOSE_MS).unref();
  }
}

/** The JSON of each server-sent event. The SDK's decoder reads only these parts of its arguments. */
export function eventsOf(response: IncomingMessage): AsyncIterable<unknown> {
  const body = untilEndMark(response);
  const client = { logLevel: 'off' };
  return Stream.fromSSEResponse({ body } as never, new AbortController(), client as never);
}
