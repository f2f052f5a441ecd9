import type { ChatEvent } from './events';

/** For each checkpoint, by its `seq`, the files whose change a revert or a rewind has taken back. */
export function takenBackIn(events: ChatEvent[]): Map<number, string[]> {
  const writes: { seq: number; written: string[]; takesBack: number[] }[] = [];
  let seq = 0;
  for (const event of events) {
    if (event.type === 'checkpoint') seq = event.seq;
    if (event.type === 'settled' && event.takesBack)
      writes.push({ seq, written: event.written, takesBack: event.takesBack });
  }
  const takenBack = new Map<number, string[]>();
  // Newest first, since a write that was itself taken back no longer counts.
  for (const write of writes.reverse()) {
    const undone = new Set(takenBack.get(write.seq));
    const paths = write.written.filter((path) => !undone.has(path));
    for (const earlier of write.takesBack)
      takenBack.set(earlier, [...(takenBack.get(earlier) ?? []), ...paths]);
  }
  return takenBack;
}
