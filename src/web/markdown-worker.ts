import { parentPort, workerData } from 'node:worker_threads';
import { Defuddle } from 'defuddle/node';
import { parse, serialize } from 'parse5';

const [html, url, isWhole]: [string, string, boolean] = workerData;

const KEEPS_ALL = {
  contentSelector: 'body',
  removeExactSelectors: false,
  removePartialSelectors: false,
  removeHiddenElements: false,
  removeLowScoring: false,
  removeContentPatterns: false,
};

// Defuddle's own parser loses the content of a page that leaves out optional tags.
const mended = serialize(parse(html));

// Some of Defuddle's extractors would ask other hosts, which the user has not allowed.
void Defuddle(mended, url, { markdown: true, useAsync: false, ...(isWhole && KEEPS_ALL) }).then(
  ({ title, content }) =>
    parentPort?.postMessage(title && content.trim() ? `# ${title}\n\n${content}` : content),
);
