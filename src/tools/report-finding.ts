import { Finding } from '../chat/events';
import { bareLines } from '../text/lines';
import { Problem } from '../util/errors';
import { defineTool } from './tool';

/** This tool is offered only during a code review. */
export const reportFinding = defineTool({
  name: 'report_finding',
  description:
    'Report one problem, on its line in the current file. The message says what goes wrong and how to fix it.',
  schema: Finding,
  affects: 'read',
  icon: 'comment',
  title: ({ path, line }) => `Comment on ${path}:${line}`,
  async run(finding, { files, chat }) {
    const { path, text } = await files.openExisting(finding.path, 'read');
    const lines = bareLines(text);
    const count = lines.length;
    if (!Number.isInteger(finding.line) || finding.line < 1 || finding.line > Math.max(1, count)) {
      throw new Problem(`${path} has lines 1 to ${count}. Give the line as it is now.`);
    }
    chat.emit({ type: 'finding', finding: { ...finding, path }, quote: lines[finding.line - 1] });
    return { text: 'Recorded.' };
  },
});
