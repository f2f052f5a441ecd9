import { parentPort, workerData } from 'node:worker_threads';
import { Defuddle } from 'defuddle/node';
import { parse, serialize } from 'parse5';

const [html, url]: [string, string] = workerData;

// Its own parser loses the content of a page that leaves out optional tags.
const whole = serialize(parse(html));

// Some of its extractors would ask other hosts, which the user has not allowed.
void Defuddle(whole, url, { markdown: true, useAsync: false }).then(({ title, content }) =>
  parentPort?.postMessage(title && content.trim() ? `# ${title}\n\n${content}` : content),
);
