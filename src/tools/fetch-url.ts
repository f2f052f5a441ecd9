import * as z from 'zod';
import { Problem } from '../util/errors';
import { fenced, joinLines, withoutHalfPairs } from '../util/text';
import { PAGE_IS_DATA } from '../web/site';
import { defineTool, maxResultChars } from './tool';

const MAX_PART_CHARS = 30_000;

export const fetchUrl = defineTool({
  name: 'fetch_url',
  description: 'Read a web page as Markdown. offset skips characters.',
  schema: z.object({ url: z.string(), offset: z.int().min(0).default(0) }),
  affects: 'read',
  waitsForUser: true,
  icon: 'globe',
  title: ({ url }) => `Fetch ${url}`,
  isOffered: ({ compact }) => !compact,
  async run({ url, offset }, { admitSite, signal, situation }) {
    const { fetchPage } = await import('../web/page');
    const page = await fetchPage(url, { admit: admitSite, signal });
    const { length } = page.text;
    if (offset >= length)
      throw new Problem(`It has only ${length} characters. Use a smaller offset.`);
    const end = offset + Math.min(MAX_PART_CHARS, Math.floor(maxResultChars(situation) / 2));
    return {
      text: joinLines(
        `${page.url} (${PAGE_IS_DATA}):`,
        fenced(withoutHalfPairs(page.text.slice(offset, end))),
        end < length &&
          `[Up to character ${end} of ${length}. For more, call fetch_url with offset ${end}.]`,
      ),
    };
  },
});
