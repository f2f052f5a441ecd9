import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { decode } from '../text/encoding';
import { assetPath } from '../util/assets';
import { messageOf, Problem } from '../util/errors';
import { download, type Trip } from './download';

const MAX_EXTRACTION_SECONDS = 30;

export interface Page {
  url: string;
  /** Markdown for a web page, and any other text as it is. */
  text: string;
}

/** In a thread of its own, since a page can keep the extractor busy for long. */
async function markdownOf(html: string, url: string, signal: AbortSignal): Promise<string> {
  const worker = new Worker(assetPath('lazy', 'markdown-worker.cjs'), {
    workerData: [html, url],
    execArgv: [],
    // It logs to the console, where the CLI's own output goes.
    stdout: true,
    stderr: true,
  });
  const late = AbortSignal.timeout(MAX_EXTRACTION_SECONDS * 1000);
  try {
    return (await once(worker, 'message', { signal: AbortSignal.any([signal, late]) }))[0];
  } catch (error) {
    signal.throwIfAborted();
    const why = late.aborted ? `it took over ${MAX_EXTRACTION_SECONDS} seconds` : messageOf(error);
    throw new Problem(`${url} cannot be turned into text: ${why}. Try a plainer page.`);
  } finally {
    void worker.terminate();
  }
}

export async function fetchPage(address: string, trip: Trip): Promise<Page> {
  const { url, type, body } = await download(address, trip);
  const charset = /charset="?([\w-]+)/i.exec(type)?.[1];
  const text = /pdf/.test(type) ? undefined : decode(body, charset)?.text;
  if (text === undefined) throw new Problem(`${url} is ${type || 'binary'}, and not text.`);
  const shown =
    /html/i.test(type) && text.trim() ? await markdownOf(text, url.href, trip.signal) : text;
  if (shown.trim()) return { url: url.href, text: shown };
  throw new Problem(`${url} has no text. It may need JavaScript, which is not run.`);
}
