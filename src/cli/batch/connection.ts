import { Redis } from 'ioredis';
import { messageOf, Problem } from '../../util/errors';

export const QUEUE_NAME = 'redline-v1';
/** How long to wait for Redis when leaving, since it may be down. */
export const GOODBYE_MS = 3000;

export async function connect(url: string): Promise<Redis> {
  if (!/^rediss?:\/\//.test(url) || !URL.canParse(url)) {
    throw new Problem('Give Redis as a URL like redis://host:6379.');
  }
  const redis = new Redis(url, { lazyConnect: true, maxRetriesPerRequest: null });
  let cause: unknown;
  redis.on('error', (error) => {
    cause = error;
  });
  try {
    await redis.connect();
    return redis;
  } catch (error) {
    redis.disconnect();
    throw new Problem(`Cannot use Redis at ${new URL(url).host}: ${messageOf(cause ?? error)}`);
  }
}
