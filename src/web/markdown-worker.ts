import { parentPort, workerData } from 'node:worker_threads';
import { Defuddle } from 'defuddle/node';

const [html, url]: [string, string] = workerData;

// Some of its extractors would ask other hosts, which the user has not allowed.
void Defuddle(html, url, { markdown: true, useAsync: false }).then(({ title, content }) =>
  parentPort?.postMessage(title && content.trim() ? `# ${title}\n\n${content}` : content),
);
