import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { decode, isKnownEncoding, toText } from '../text/encoding';
import { assetPath } from '../util/assets';
import { messageOf, Problem } from '../util/errors';
import { type Download, download, type FetchOptions } from './download';

const MAX_EXTRACTION_SECONDS = 30;

export interface Page {
  url: string;
  /** A web page is turned into Markdown, and any other text stays as it is. */
  text: string;
  /** The extractor has left out what it takes for menus and the like. */
  isExtract: boolean;
}

/** Converts in a separate thread, since a page can keep the extractor busy for long. */
async function markdownOf(
  html: string,
  url: string,
  isWhole: boolean,
  signal: AbortSignal,
): Promise<string> {
  const worker = new Worker(assetPath('lazy', 'markdown-worker.cjs'), {
    workerData: [html, url, isWhole],
    execArgv: [],
    // The extractor logs to the console, where the CLI's own output goes.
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

/** A declared encoding holds despite a stray byte, as in a browser. */
function textIn({ type, body }: Download): string | undefined {
  const declared = `${type} ${/<meta[^>]*charset[^>]*/i.exec(body.toString('latin1', 0, 1024))}`;
  const charset = /charset=["']?([\w-]+)/i.exec(declared)?.[1];
  if (/pdf/.test(type)) return undefined;
  return charset && isKnownEncoding(charset) ? toText(body, charset) : decode(body)?.text;
}

export async function fetchPage(
  address: string,
  options: FetchOptions,
  isWhole = false,
): Promise<Page> {
  const downloaded = await download(address, options);
  const { url, type } = downloaded;
  const source = textIn(downloaded);
  if (source === undefined) throw new Problem(`${url} is ${type || 'binary'}, and not text.`);
  const isHtml = /html/i.test(type);
  const text = isHtml ? await markdownOf(source, url.href, isWhole, options.signal) : source;
  if (text.trim()) return { url: url.href, text, isExtract: isHtml && !isWhole };
  const target = /<meta[^>]*refresh[^>]*url=['"]?([^'">\s]+)/i.exec(source.slice(0, 10_000))?.[1];
  const why = target ? `It leads on to ${target}` : 'It may need JavaScript, which is not run.';
  throw new Problem(`${url} has no text. ${why}`);
}
