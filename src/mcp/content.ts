import { isDeepStrictEqual } from 'node:util';
import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client';
import { Image } from '../chat/attachment';
import { parseJson } from '../util/text';

export interface McpContent {
  text: string;
  /** The images are data URLs. */
  images: string[];
}

const MAX_IMAGES = 5;

/** Converts what a server sent to text and images for a model. Any other content is only named. */
export function contentOf(blocks: ContentBlock[]): McpContent {
  const images: string[] = [];
  const binary = (data: string, type = 'unknown'): string => {
    const image = Image.safeParse(`data:${type};base64,${data}`).data;
    if (!image || images.length === MAX_IMAGES) return `[Content of the type ${type}, not shown]`;
    return `[Image ${images.push(image)}]`;
  };
  const lines = blocks.map((block) => {
    if (block.type === 'text') return block.text;
    if (block.type === 'resource_link') return `${block.name}: ${block.uri}`;
    if (block.type !== 'resource') return binary(block.data, block.mimeType);
    const { resource } = block;
    return 'text' in resource ? resource.text : binary(resource.blob, resource.mimeType);
  });
  return { text: lines.join('\n'), images };
}

/** Many servers repeat the structured result as text, and then it is sent once. */
export function resultOf({ content, structuredContent }: CallToolResult): McpContent {
  const isNews =
    structuredContent !== undefined &&
    !content.some(
      (block) =>
        block.type === 'text' &&
        (isDeepStrictEqual(parseJson(block.text), structuredContent) ||
          isDeepStrictEqual(Object.values(structuredContent ?? {}), [block.text])),
    );
  return contentOf(
    isNews ? [...content, { type: 'text', text: JSON.stringify(structuredContent) }] : content,
  );
}
