export const CACHE_MARKER = { cache_control: { type: 'ephemeral' } } as const;

/**
 * Picks the messages to mark, which with the system prompt use three of the four markers allowed.
 * The last message writes the whole request to the cache. The other is where the previous request
 * ended, since a marker looks back only 20 blocks, and a reply with many calls adds more.
 */
export function messagesToMark<M extends { role: string }>(messages: M[]): M[] {
  const lastReply = messages.findLastIndex(({ role }) => role === 'assistant');
  return messages.filter((_, index) => index === lastReply - 1 || index === messages.length - 1);
}
