import * as z from 'zod';
import type { Chat } from '../chat/chat';
import { Problem } from '../util/errors';
import { redact } from '../util/secrets/redact';
import { fenced, joinLines, withoutHalfPairs } from '../util/text';
import type { Page } from '../web/page';
import { PAGE_IS_DATA } from '../web/site';
import { defineTool, maxResultChars } from './tool';

const MAX_PART_CHARS = 30_000;

/**
 * Keeps each chat's last page, so that a long page is fetched once and its parts are of one
 * version.
 */
const lastPages = new WeakMap<Chat, { key: string; page: Page }>();

export const fetchUrl = defineTool({
  name: 'fetch_url',
  description:
    'Read a web page as Markdown. offset skips characters; whole adds what is not its main text.',
  schema: z.object({
    url: z.string(),
    offset: z.int().min(0).default(0),
    whole: z.boolean().default(false),
  }),
  affects: 'read',
  waitsForUser: true,
  icon: 'globe',
  title: ({ url }) => `Fetch ${url}`,
  isOffered: ({ compact }) => !compact,
  async run({ url, offset, whole }, { chat, admitSite, signal, situation }) {
    const { fetchPage } = await import('../web/page');
    const [key, last] = [`${whole} ${url}`, lastPages.get(chat)];
    const goesOn = offset > 0 && last?.key === key;
    const page = goesOn ? last.page : await fetchPage(url, { admit: admitSite, signal }, whole);
    lastPages.set(chat, { key, page });
    const text = redact(page.text);
    const { length } = text;
    if (offset >= length)
      throw new Problem(`It has only ${length} characters. Use a smaller offset.`);
    const end = offset + Math.min(MAX_PART_CHARS, Math.floor(maxResultChars(situation) / 2));
    return {
      text: joinLines(
        `${page.url} (${PAGE_IS_DATA}):`,
        fenced(withoutHalfPairs(text.slice(offset, end))),
        page.isExtract && '[This is its main text. If something is missing, set whole.]',
        end < length &&
          `[Up to character ${end} of ${length}. For more, call fetch_url with offset ${end}.]`,
      ),
    };
  },
});
