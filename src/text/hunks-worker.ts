import { parentPort, workerData } from 'node:worker_threads';
import { findHunks } from './hunks';
import { splitLines } from './lines';

const [before, after]: [string, string] = workerData;
parentPort?.postMessage(findHunks(splitLines(before), splitLines(after)));
