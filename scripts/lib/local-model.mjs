import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { setPreTokenizer } from './gguf.mjs';
import { program } from './programs.mjs';
import { answers, cache, download, freePort, run, serve, step } from './system.mjs';

const HUB = process.env.HF_ENDPOINT ?? 'https://huggingface.co';
const FOLDER = join(cache, 'models');

// Best first. All are Apache-2.0, from their makers, and were trained to call tools.
const MODELS = [
  {
    name: 'Qwen3-4B',
    repository: 'Qwen/Qwen3-4B-GGUF',
    gguf: 'Qwen3-4B-Q4_K_M.gguf',
    window: 16_384,
    flags: ['--reasoning-budget', '0'],
  },
  {
    name: 'Qwen3-1.7B',
    repository: 'Qwen/Qwen3-1.7B-GGUF',
    gguf: 'Qwen3-1.7B-Q8_0.gguf',
    window: 16_384,
    flags: ['--reasoning-budget', '0'],
  },
  {
    name: 'SmolLM2-1.7B-Instruct',
    repository: 'HuggingFaceTB/SmolLM2-1.7B-Instruct',
    weights: [
      'config.json',
      'tokenizer.json',
      'tokenizer_config.json',
      'special_tokens_map.json',
      'model.safetensors',
    ],
    preTokenizer: 'smollm',
    window: 8192,
    flags: [
      ['--chat-template-file', join(import.meta.dirname, 'smollm2-tools.jinja')],

      ['--temp', '0.2'],
    ].flat(),
    ollamaTemplate: join(import.meta.dirname, 'smollm2-tools.gotmpl'),
  },
];

/** An Ollama server with a store of its own in `folder`. */
async function startOllama(folder, extraEnv = {}) {
  const binary = await program('ollama');
  const host = `127.0.0.1:${await freePort()}`;
  await mkdir(folder, { recursive: true });
  const env = {
    OLLAMA_HOST: host,
    OLLAMA_MODELS: folder,
    OLLAMA_NO_CLOUD: '1',
    HOME: folder,
    ...extraEnv,
  };
  const server = await serve(binary, ['serve'], {
    env,
    isReady: answers(`http://${host}/api/version`),
  });
  const create = async (name, modelfile, flags = []) => {
    await writeFile(join(folder, 'Modelfile'), modelfile);
    const args = ['create', name, '-f', join(folder, 'Modelfile'), ...flags];
    await run(binary, args, { env: { ...process.env, ...env }, stdio: 'ignore' });
  };
  return { ...server, create, baseUrl: `http://${host}/v1` };
}

/** llama.cpp's own converter needs Python and PyTorch. Ollama's needs neither. */
async function convertWeights(model, file) {
  const scratch = join(FOLDER, `${model.name}-conversion`);
  const [weights, store] = [join(scratch, 'weights'), join(scratch, 'store')];
  for (const name of model.weights)
    await download(`${HUB}/${model.repository}/resolve/main/${name}`, join(weights, name));
  const ollama = await startOllama(store);
  step(`Converting ${model.name} to GGUF, which takes a minute or two`);
  await ollama
    .create('converted', `FROM "${weights}"`, ['--quantize', 'q8_0'])
    .finally(ollama.stop);
  const manifest = join(store, 'manifests', 'registry.ollama.ai', 'library', 'converted', 'latest');
  const { layers } = JSON.parse(await readFile(manifest, 'utf8'));
  const { digest } = layers.find(({ mediaType }) => mediaType.endsWith('.model'));
  const converted = join(store, 'blobs', digest.replace(':', '-'));
  await setPreTokenizer(converted, model.preTokenizer);
  await rename(converted, file);
  await rm(scratch, { recursive: true, force: true });
}

/** The best model that can be had, as a GGUF file in the cache. */
export async function fetchModel() {
  for (const model of MODELS) {
    const file = join(FOLDER, `${model.name}.gguf`);
    try {
      if (!existsSync(file)) step(`Downloading ${model.repository}`);
      if (model.gguf) await download(`${HUB}/${model.repository}/resolve/main/${model.gguf}`, file);
      else if (!existsSync(file)) await convertWeights(model, file);
      if (model !== MODELS[0])
        console.log(
          `  Using ${model.name}, which is smaller and weaker than the default, ${MODELS[0].name}.`,
        );
      return { ...model, file };
    } catch (error) {
      console.log(`  ${model.name} cannot be had: ${error.message}`);
    }
  }
  throw new Error('No model could be downloaded.');
}

/** The same model, served by Ollama from a store that goes when the server does. */
export async function startOllamaWith(model, { window = model.window } = {}) {
  const folder = await mkdtemp(join(FOLDER, 'ollama-'));
  const ollama = await startOllama(folder, {
    OLLAMA_CONTEXT_LENGTH: String(window),
    OLLAMA_KEEP_ALIVE: '1h',
  });
  step(`Starting Ollama with ${model.name}`);
  const template = model.ollamaTemplate && (await readFile(model.ollamaTemplate, 'utf8'));
  const modelfile = [
    `FROM "${model.file}"`,
    `PARAMETER num_thread ${Math.min(8, availableParallelism())}`,
    'PARAMETER num_predict 1024',
    // Ollama's default penalises repetition, and an edit must repeat the file exactly.
    'PARAMETER repeat_penalty 1',
    template ? `TEMPLATE """${template}"""` : '',
  ];
  const name = model.name.toLowerCase();
  await ollama.create(name, modelfile.join('\n'));
  const stop = () => ollama.stop().then(() => rm(folder, { recursive: true, force: true }));
  return { baseUrl: ollama.baseUrl, model: name, stop };
}

export async function startLlama(model, { window = model.window, flags = [] } = {}) {
  const binary = await program('llama-server');
  const port = String(await freePort());
  step(`Starting llama.cpp with ${model.name}`);
  const args = [
    ['--model', model.file, '--alias', model.name],
    ['--host', '127.0.0.1', '--port', port],
    ['--ctx-size', String(window), '--parallel', '1', '--predict', '2048', '--jinja'],
    ['--threads', String(Math.min(8, availableParallelism()))],
  ].flat();
  const server = await serve(binary, [...args, ...model.flags, ...flags], {
    isReady: answers(`http://127.0.0.1:${port}/health`),
  });
  return { ...server, baseUrl: `http://127.0.0.1:${port}/v1`, model: model.name };
}
