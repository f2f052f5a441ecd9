export interface Provider {
  name: string;
  /** Undefined where the user gives the address. */
  baseUrl: string | undefined;
  needsKey: boolean;
  hint: string;
}

/** Stands in for a base URL when the editor provides the model. */
export const EDITOR_MODELS = 'vscode';

export const PROVIDERS: Provider[] = [
  { name: 'OpenAI', baseUrl: 'https://api.openai.com/v1', needsKey: true, hint: 'Needs a key' },
  {
    name: 'OpenRouter',
    baseUrl: 'https://openrouter.ai/api/v1',
    needsKey: true,
    hint: 'Needs a key',
  },
  { name: 'DeepSeek', baseUrl: 'https://api.deepseek.com/v1', needsKey: true, hint: 'Needs a key' },
  {
    name: 'Ollama',
    baseUrl: 'http://localhost:11434/v1',
    needsKey: false,
    hint: 'On this computer',
  },
  {
    name: 'LM Studio',
    baseUrl: 'http://localhost:1234/v1',
    needsKey: false,
    hint: 'On this computer',
  },
  {
    name: 'llama.cpp',
    baseUrl: 'http://localhost:8080/v1',
    needsKey: false,
    hint: 'On this computer',
  },
  { name: 'VS Code', baseUrl: EDITOR_MODELS, needsKey: false, hint: "The editor's models" },
  { name: 'Custom URL', baseUrl: undefined, needsKey: false, hint: 'OpenAI-compatible' },
];
