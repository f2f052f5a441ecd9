import type { Agent } from 'node:http';
import { getProxyForUrl } from 'proxy-from-env';
import { Problem } from '../util/errors';
import { load } from '../util/lazy/load';
import { isLoopback } from './providers';

/** For curl and most tools, a domain in NO_PROXY covers the hosts under it. */
function domainsAbove(baseUrl: string): string[] {
  const { protocol, host } = new URL(baseUrl);
  const labels = /[a-z]/i.test(host) ? host.split('.') : [];
  return labels.map((_, index) => `${protocol}//${labels.slice(index).join('.')}`);
}

/** Reads HTTPS_PROXY and related variables. Requests to this computer never use a proxy. */
export function proxyFromEnvironment(baseUrl: string): string | undefined {
  const named = getProxyForUrl(baseUrl);
  if (!named || isLoopback(baseUrl) || domainsAbove(baseUrl).some((url) => !getProxyForUrl(url))) {
    return undefined;
  }
  const url = URL.canParse(named) ? new URL(named) : undefined;
  // A proxy without a scheme speaks plain HTTP, as in curl. The library would give it the server's
  // scheme.
  const hasScheme = Object.values(process.env).includes(named);
  if (url && /^(https?|socks(4a?|5h?)?):$/.test(url.protocol)) {
    return hasScheme ? named : named.replace(/^https:/, 'http:');
  }
  // The value is not repeated, since it may hold a password.
  throw new Problem(
    'HTTPS_PROXY, HTTP_PROXY or ALL_PROXY does not hold the address of a proxy. Use one like http://proxy:3128.',
  );
}

export function agentFor(proxy: string, baseUrl: string): Agent {
  const { HttpProxyAgent, HttpsProxyAgent, SocksProxyAgent } = load('proxy');
  const options = { keepAlive: true };
  if (proxy.startsWith('socks')) return new SocksProxyAgent(proxy, options);
  return new (baseUrl.startsWith('https:') ? HttpsProxyAgent : HttpProxyAgent)(proxy, options);
}
