import { once } from 'node:events';
import { assetPath } from '../util/assets';
import { differingRange, findHunks, type Hunk } from './hunks';

// Up to this many lines, a diff takes less time than starting a thread does.
const MAX_LINES_IN_THIS_THREAD = 5000;

/**
 * Works like `findHunks`, but runs a large diff in a thread of its own so as not to block the
 * editor.
 */
export async function findHunksAside(before: string[], after: string[]): Promise<Hunk[]> {
  const { oldStart, oldEnd, newStart, newEnd } = differingRange(before, after);
  const [removed, added] = [oldEnd - oldStart, newEnd - newStart];
  const isQuick = removed === 0 || added === 0 || removed + added <= MAX_LINES_IN_THIS_THREAD;
  if (isQuick) return findHunks(before, after);
  const { Worker } = await import('node:worker_threads');
  const workerData = [before.join(''), after.join('')];
  const worker = new Worker(assetPath('lazy', 'hunks-worker.cjs'), { workerData, execArgv: [] });
  const [hunks] = await once(worker, 'message');
  return hunks;
}
