import { createReadStream, createWriteStream, openAsBlob } from 'node:fs';
import { readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { startOllama } from './model-servers.mjs';
import { download, step } from './system.mjs';

const DESCRIPTIONS = [
  'config.json',
  'tokenizer.json',
  'tokenizer_config.json',
  'special_tokens_map.json',
];

/** Ollama converts few architectures. The SmolLM ones store their tensors as Llama does. */
async function passAsLlama(weights) {
  const file = join(weights, 'config.json');
  const config = JSON.parse(await readFile(file, 'utf8'));
  await writeFile(file, JSON.stringify({ ...config, architectures: ['LlamaForCausalLM'] }));
}

/** llama.cpp's own converter needs Python and PyTorch. Ollama's needs neither. */
async function convertWithOllama(weights, store) {
  const ollama = await startOllama(store);
  await ollama
    .create('converted', `FROM "${weights}"`, ['--quantize', 'q8_0'])
    .finally(ollama.stop);
  const manifest = join(store, 'manifests', 'registry.ollama.ai', 'library', 'converted', 'latest');
  const { layers } = JSON.parse(await readFile(manifest, 'utf8'));
  const { digest } = layers.find(({ mediaType }) => mediaType.endsWith('.model'));
  return join(store, 'blobs', digest.replace(':', '-'));
}

/**
 * Restores the true architecture and pre-tokenizer. Ollama records the "default" pre-tokenizer,
 * which splits code wrongly: the model then doubles spaces in whatever it copies.
 */
async function relabel(converted, { architecture, preTokenizer }, file) {
  // Imported late, since a fresh clone starts this script before it has packages.
  const { buildGgufHeader, gguf } = await import('@huggingface/gguf');
  const parsed = await gguf(converted, { allowLocalFile: true, typedMetadata: true });
  const metadata = Object.fromEntries(
    Object.entries(parsed.typedMetadata).map(([key, entry]) => [
      key.replace(/^llama\./, `${architecture}.`),
      entry,
    ]),
  );
  metadata['general.architecture'].value = architecture;
  metadata['tokenizer.ggml.pre'].value = preTokenizer;
  const header = await buildGgufHeader(await openAsBlob(converted), metadata, parsed);
  await writeFile(file, header.stream());
  await pipeline(
    createReadStream(converted, { start: Number(parsed.tensorDataOffset) }),
    createWriteStream(file, { flags: 'a' }),
  );
}

/** Downloads a model's safetensors from `source`, and makes `file` a GGUF of them. */
export async function convertWeights(source, conversion, file) {
  const scratch = file.replace(/\.gguf$/, '-conversion');
  const weights = join(scratch, 'weights');
  for (const name of [...DESCRIPTIONS, ...conversion.weights]) {
    await download(`${source}/${name}`, join(weights, name));
  }
  step('Converting the model to GGUF, which takes a few minutes');
  await passAsLlama(weights);
  const converted = await convertWithOllama(weights, join(scratch, 'store'));
  const relabelled = join(scratch, 'relabelled.gguf');
  await relabel(converted, conversion, relabelled);
  await rename(relabelled, file);
  await rm(scratch, { recursive: true, force: true });
}
