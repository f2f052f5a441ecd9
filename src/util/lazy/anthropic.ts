// The base class is a quarter of the size, and leaves out only the typed helpers.
export { BaseAnthropic } from '@anthropic-ai/sdk/client';
