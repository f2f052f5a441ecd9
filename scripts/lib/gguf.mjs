import { open } from 'node:fs/promises';

const HEADER_BYTES = 8 * 1024 * 1024;
const TYPE_BYTES = 4;
const LENGTH_BYTES = 8;

function replaceString(header, key, replace) {
  const keyAt = header.indexOf(key);
  if (keyAt === -1) throw new Error(`The converted model has no ${key}.`);
  const lengthAt = keyAt + key.length + TYPE_BYTES;
  const start = lengthAt + LENGTH_BYTES;
  const end = start + Number(header.readBigUInt64LE(lengthAt));
  const value = Buffer.from(replace(header.toString('utf8', start, end)));
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeBigUInt64LE(BigInt(value.length));
  return Buffer.concat([header.subarray(0, lengthAt), length, value, header.subarray(end)]);
}

/**
 * Ollama's converter records the "default" pre-tokenizer, which splits code wrongly: the model then
 * doubles spaces in whatever it copies. The name must be no longer than that one. The chat
 * template is padded by the difference, so that the weights stay where they are.
 */
export async function setPreTokenizer(file, name) {
  const handle = await open(file, 'r+');
  try {
    const { buffer } = await handle.read(Buffer.alloc(HEADER_BYTES), 0, HEADER_BYTES, 0);
    const renamed = replaceString(buffer, 'tokenizer.ggml.pre', () => name);
    const padding = '\n'.repeat(HEADER_BYTES - renamed.length);
    await handle.write(
      replaceString(renamed, 'tokenizer.chat_template', (template) => template + padding),
      0,
      HEADER_BYTES,
      0,
    );
  } finally {
    await handle.close();
  }
}
