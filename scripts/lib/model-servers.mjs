import { randomUUID } from 'node:crypto';
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { availableParallelism, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { program } from './programs.mjs';
import { answers, freePort, run, serve, step } from './system.mjs';

const THREADS = Math.min(8, availableParallelism());

function templateFile(model, format) {
  return join(import.meta.dirname, 'templates', `${model.template}.${format}`);
}

/** An Ollama server with a store of its own in `folder`. */
export async function startOllama(folder, extraEnv = {}) {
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

/** Serves a model from an Ollama store that goes when the server does. */
export async function startOllamaWith(model, { window = model.window } = {}) {
  const folder = await mkdtemp(join(dirname(model.file), 'ollama-'));
  const ollama = await startOllama(folder, {
    OLLAMA_CONTEXT_LENGTH: String(window),
    OLLAMA_KEEP_ALIVE: '1h',
  });
  step(`Starting Ollama with ${model.name}`);
  const template = model.template && (await readFile(templateFile(model, 'gotmpl'), 'utf8'));
  const modelfile = [
    `FROM "${model.file}"`,
    `PARAMETER num_thread ${THREADS}`,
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

export async function startLlama(model, { window = model.window } = {}) {
  const binary = await program('llama-server');
  const port = String(await freePort());
  step(`Starting llama.cpp with ${model.name}`);
  const args = [
    ['--model', model.file, '--alias', model.name],
    ['--host', '127.0.0.1', '--port', port],
    ['--ctx-size', String(window), '--parallel', '1', '--predict', '2048', '--jinja'],
    ['--threads', String(THREADS)],
    model.template ? ['--chat-template-file', templateFile(model, 'jinja')] : [],
    model.flags,
  ];
  const server = await serve(binary, args.flat(), {
    isReady: answers(`http://127.0.0.1:${port}/health`),
  });
  return { ...server, baseUrl: `http://127.0.0.1:${port}/v1`, model: model.name };
}

/** LiteLLM's proxy, as a real gateway. `models` gives each name its `litellm_params`. */
export async function startGateway(models) {
  const binary = await program('litellm');
  const [port, apiKey] = [String(await freePort()), `sk-${randomUUID()}`];
  const folder = await mkdtemp(join(tmpdir(), 'redline-gateway-'));
  const config = {
    model_list: Object.entries(models).map(([name, params]) => ({
      model_name: name,
      litellm_params: { api_key: 'unused', ...params },
    })),
    general_settings: { master_key: apiKey },
    router_settings: { num_retries: 0 },
  };
  await writeFile(join(folder, 'config.yaml'), JSON.stringify(config));
  step('Starting LiteLLM');
  const args = ['--config', join(folder, 'config.yaml'), '--host', '127.0.0.1', '--port', port];
  const server = await serve(binary, args, {
    // Otherwise it fetches its tables, and reports that it has started.
    env: {
      LITELLM_LOCAL_MODEL_COST_MAP: 'True',
      LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS: 'True',
      LITELLM_TELEMETRY: 'False',
    },
    isReady: answers(`http://127.0.0.1:${port}/health/liveliness`),
  });
  const stop = () => server.stop().then(() => rm(folder, { recursive: true, force: true }));
  return { baseUrl: `http://127.0.0.1:${port}/v1`, apiKey, stop };
}
