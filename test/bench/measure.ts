import { readFileSync } from 'node:fs';

export function percentile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)];
}

export const median = (values) => percentile(values, 0.5);

/** The median of several runs, after one to warm up. */
export async function medianOf(runs, measure) {
  const values = [];
  for (let run = 0; run <= runs; run++) values.push(await measure());
  return median(values.slice(1));
}

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export const round = (value) => (value < 20 ? Number(value.toFixed(2)) : Math.round(value));

export function report(
  what,
  value,
  unit,
  { atMost = undefined, atLeast = undefined, note = '' } = {},
) {
  const [holds, target] =
    atLeast === undefined
      ? [value <= atMost, `at most ${round(atMost ?? 0)}`]
      : [value >= atLeast, `at least ${atLeast}`];
  const verdict =
    (atMost ?? atLeast) === undefined ? '' : `${holds ? 'holds' : 'MISSED'}: ${target}`;
  console.log(
    `${what.padEnd(58)} ${`${round(value)} ${unit}`.padEnd(14)} ${[verdict, note].filter(Boolean).join('; ')}`,
  );
}

/** The highest resident memory so far of the largest process in a tree, in MiB. */
export function peakMemory(pid) {
  try {
    const own =
      Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8')
      .split(' ')
      .filter(Boolean);
    return Math.max(own, ...children.map(peakMemory));
  } catch {
    return 0;
  }
}

/** Fills a chat with messages, as a long task would. */
export function fillChat(chat, messages) {
  const release = chat.hold();
  for (let n = 0; n < messages / 2; n++) {
    chat.emit({
      type: 'user',
      text: `Question ${n}: what does this function do?`,
      attachments: [],
    });
    const text = `Answer ${n}. It **adds** two numbers, as \`math.js\` shows.\n\n\`\`\`js\nconst sum = add(${n}, 1);\n\`\`\``;
    chat.emit({ type: 'reply', model: 'scripted', text, calls: [] });
    chat.emit({ type: 'end', outcome: 'finished' });
  }
  release();
}
