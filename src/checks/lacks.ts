import { connect } from 'node:net';
import { allOf, type Grants } from '../exec/grants';
import { NO_NETWORK } from '../exec/obstacles';
import type { HiddenFile } from './executor';
import { complaintsOf } from './outcome';
import type { CheckRun } from './run-check';

const MAX_HALVINGS = 3;
const MAX_PORTS = 20;
const CONNECT_MS = 500;
const PORT =
  /(?:(?:\/\/[^\s/]*|localhost|127\.0\.0\.1|::1\]?)['"]?[:,] ?|port['"]? ?[=: ] ?['"]?)(\d{2,5})\b/gi;
const REMOTE_HOST = /\b(https?:\/\/|host=['"]?)(?!localhost|127\.)[\w-]+\.[\w.-]+/;

function gotFurther(run: CheckRun, than: CheckRun): boolean {
  const passed = ({ measured }: CheckRun): number => measured.counts?.passed ?? 0;
  const triesMore = (kind: 'local' | 'remote'): boolean =>
    Boolean(run.connections?.[kind] && !than.connections?.[kind]);
  return (
    run.measured.outcome === 'passed' ||
    passed(run) > passed(than) ||
    triesMore('local') ||
    triesMore('remote')
  );
}

/** Halves the files for as long as only one half helps. */
async function narrow(
  all: HiddenFile[],
  helps: (files: HiddenFile[]) => Promise<boolean>,
): Promise<HiddenFile[]> {
  let files = all;
  for (let round = 0; files.length > 1 && round < MAX_HALVINGS; round++) {
    const middle = Math.ceil(files.length / 2);
    const [first, second] = [files.slice(0, middle), files.slice(middle)];
    const firstHelps = await helps(first);
    if (firstHelps === (await helps(second))) break;
    files = firstHelps ? first : second;
  }
  return files;
}

function isOpen(port: number): Promise<boolean> {
  const socket = connect({ host: 'localhost', port, timeout: CONNECT_MS });
  return new Promise<boolean>((resolve) => {
    socket.once('connect', () => resolve(true));
    for (const event of ['error', 'timeout']) socket.once(event, () => resolve(false));
  }).finally(() => socket.destroy());
}

async function servicesIn(texts: string[]): Promise<string[]> {
  const named = texts.flatMap((text) => [...text.matchAll(PORT)].map(([, port]) => Number(port)));
  const ports = [...new Set(named)].filter((port) => port > 0 && port < 65_536).slice(0, MAX_PORTS);
  const open = await Promise.all(ports.map(isOpen));
  return ports.flatMap((port, index) => (open[index] ? `localhost:${port}` : []));
}

/** Names the services or the network that a failing run tried to reach. */
async function unreached(run: CheckRun, hidden: HiddenFile[]): Promise<Partial<Grants>> {
  if (run.measured.outcome !== 'failed' || !run.connections) return {};
  const complaints = complaintsOf(run.measured);
  const traces = run.tests.flatMap(({ trace }) => trace || []).slice(0, MAX_PORTS);
  if (run.connections.local) {
    for (const texts of [[...complaints, ...traces], hidden.map((file) => file.text())]) {
      const services = await servicesIn(texts);
      if (services.length > 0) return { services };
    }
  }
  // Many tools look up a name in passing, so the failure itself must be about the network.
  const isRemote = complaints.some((text) => NO_NETWORK(text) || REMOTE_HOST.test(text));
  return { network: run.connections.remote && isRemote };
}

/**
 * Finds out what a check that fails without the change lacks in its place. `runWith` runs it again
 * with some hidden files, and nothing of such a run leaves this function but the names.
 */
export async function findLacks(
  plain: CheckRun,
  hidden: HiddenFile[],
  runWith: (files: HiddenFile[]) => Promise<CheckRun>,
): Promise<Grants> {
  const full = hidden.length > 0 ? await runWith(hidden) : plain;
  const helps = async (files: HiddenFile[]): Promise<boolean> =>
    gotFurther(await runWith(files), plain);
  const needed = gotFurther(full, plain) ? await narrow(hidden, helps) : [];
  return allOf({ share: needed.map(({ name }) => name) }, await unreached(full, hidden));
}
