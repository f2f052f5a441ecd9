import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { get as getHttp, type IncomingMessage } from 'node:http';
import { get as getHttps } from 'node:https';
import type { LookupFunction } from 'node:net';
import { pipeline } from 'node:stream';
import { createUnzip } from 'node:zlib';
import { version } from '../../package.json';
import { agentFor, proxyFromEnvironment } from '../model/proxy';
import { untilAborted } from '../util/async';
import { messageOf, Problem } from '../util/errors';
import { load } from '../util/lazy/load';
import type { Site } from './site';

const MAX_MEGABYTES = 5;
const MAX_SECONDS = 30;
const MAX_REDIRECTS = 10;

const HEADERS = {
  accept: 'text/markdown, text/html;q=0.9, text/*;q=0.8, application/json;q=0.8, */*;q=0.1',
  'accept-encoding': 'gzip',
  'user-agent': `Redline/${version}`,
};

export interface Download {
  /** This is the address after any redirects. */
  url: URL;
  type: string;
  body: Buffer;
}

export interface FetchOptions {
  /** Throws unless the site may be reached. */
  admit(site: Site): Promise<void>;
  signal: AbortSignal;
  seconds?: number;
}

function webAddress(text: string, base?: URL): URL {
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new Problem(
      `${text} is not a web address. Give one that starts with https:// or http://.`,
    );
  }
  if (!url.username && !url.password) return url;
  throw new Problem('An address with a name or a password in it is not fetched. Leave them out.');
}

function isLocal(address: string): boolean {
  const { ipaddr } = load('addresses');
  if (ipaddr.isValid(address)) return ipaddr.process(address).range() !== 'unicast';
  return /(^|\.)localhost\.?$/.test(address);
}

/**
 * The host's name is admitted before it is looked up, since even a look-up tells its owner
 * something.
 */
async function admitted(url: URL, { admit, signal }: FetchOptions): Promise<LookupAddress[]> {
  const name = url.hostname.replace(/^\[|\]$/g, '');
  const site: Site = {
    url: url.href,
    host: url.host,
    local: isLocal(name) ? 'by-name' : undefined,
  };
  await admit(site);
  const found = await untilAborted(lookup(name, { all: true }), signal).catch((error) => {
    signal.throwIfAborted();
    // A proxy may know names that this machine does not.
    if (proxyFromEnvironment(url.href)) return [];
    throw new Problem(`${name} cannot be found (${error.code}). Check the address.`);
  });
  const isDisguised = !site.local && found.some(({ address }) => isLocal(address));
  if (isDisguised) await admit({ ...site, local: 'by-address' });
  return found;
}

async function bodyOf(response: IncomingMessage): Promise<Buffer> {
  const isPacked = /gzip|deflate/.test(response.headers['content-encoding'] ?? '');
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of isPacked ? pipeline(response, createUnzip(), () => {}) : response) {
    size += chunk.length;
    if (size > MAX_MEGABYTES * 1024 * 1024)
      throw new Problem(`It is over the ${MAX_MEGABYTES} MB limit.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Returns the page, or the address that it has moved to. */
async function get(
  url: URL,
  found: LookupAddress[],
  signal: AbortSignal,
): Promise<Download | string> {
  // A second look-up could give other addresses than those that were judged.
  const pinned: LookupFunction = (_name, { all }, done) =>
    all ? done(null, found) : done(null, found[0]?.address ?? '', found[0]?.family);
  const proxy = proxyFromEnvironment(url.href);
  const route = proxy ? { agent: agentFor(proxy, url.href) } : { agent: false, lookup: pinned };
  const request = (url.protocol === 'https:' ? getHttps : getHttp)(url, {
    headers: HEADERS,
    signal,
    ...route,
  });
  request.on('error', () => {});
  try {
    const [response] = (await once(request, 'response')) as [IncomingMessage];
    const { statusCode = 0, statusMessage, headers } = response;
    if (statusCode >= 300 && statusCode < 400 && headers.location) return headers.location;
    if (statusCode >= 300) throw new Problem(`The server answered ${statusCode} ${statusMessage}.`);
    return { url, type: headers['content-type'] ?? '', body: await bodyOf(response) };
  } finally {
    request.destroy();
  }
}

/** Sends no cookie and no key, and asks about each host on the way. */
export async function download(address: string, options: FetchOptions): Promise<Download> {
  const { signal, seconds = MAX_SECONDS } = options;
  let url = webAddress(address);
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const found = await admitted(url, options);
    const late = AbortSignal.timeout(seconds * 1000);
    const answer = await get(url, found, AbortSignal.any([signal, late])).catch((error) => {
      signal.throwIfAborted();
      const why = late.aborted
        ? `It took over ${seconds} seconds.`
        : messageOf(error) || error.code;
      throw new Problem(`${url} cannot be fetched. ${why}`);
    });
    if (typeof answer !== 'string') return answer;
    url = webAddress(answer, url);
  }
  throw new Problem(`${address} redirects more than ${MAX_REDIRECTS} times.`);
}
