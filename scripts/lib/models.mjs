import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { convertWeights } from './convert-weights.mjs';
import { cache, download, step } from './system.mjs';

const HUB = process.env.HF_ENDPOINT ?? 'https://huggingface.co';

// Best first. All are Apache-2.0, from their makers, and were trained to call tools.
// The SmolLM models' own chat templates leave past calls out, so `template` names one that does not.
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
    name: 'SmolLM3-3B',
    repository: 'HuggingFaceTB/SmolLM3-3B',
    conversion: {
      weights: ['model-00001-of-00002.safetensors', 'model-00002-of-00002.safetensors'],
      architecture: 'smollm3',
      preTokenizer: 'llama-bpe',
    },
    template: 'smollm3',
    window: 16_384,
    flags: ['--temp', '0.2'],
  },
  {
    name: 'SmolLM2-1.7B-Instruct',
    repository: 'HuggingFaceTB/SmolLM2-1.7B-Instruct',
    conversion: { weights: ['model.safetensors'], architecture: 'llama', preTokenizer: 'smollm' },
    template: 'smollm2',
    window: 8192,
    flags: ['--temp', '0.2'],
  },
];

async function downloadModel({ repository, gguf, conversion }, file) {
  step(`Downloading ${repository}`);
  const source = `${HUB}/${repository}/resolve/main`;
  if (gguf) await download(`${source}/${gguf}`, file);
  else await convertWeights(source, conversion, file);
}

/** The best model that can be had, as a GGUF file in the cache. */
export async function fetchModel() {
  for (const model of MODELS) {
    const file = join(cache, 'models', `${model.name}.gguf`);
    try {
      if (!existsSync(file)) await downloadModel(model, file);
      if (model !== MODELS[0]) {
        console.log(`  Using ${model.name}, which is weaker than the default, ${MODELS[0].name}.`);
      }
      return { ...model, file };
    } catch (error) {
      console.log(`  ${model.name} cannot be had: ${error.message}`);
    }
  }
  throw new Error('No model could be downloaded.');
}
