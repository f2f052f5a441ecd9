export type Api = 'chat' | 'responses' | 'messages';

export interface Provider {
  name: string;
  /** This is undefined where the user gives the address. */
  baseUrl?: string;
  /** This shows what the address looks like, where the user has to give it. */
  example?: string;
  hint: string;
  /** This is set for a service that runs elsewhere and needs a key. */
  service?: {
    host: RegExp;
    /** What follows the host in a base URL. */
    path: string;
    keyVariables: string[];
    /** This environment variable names another server that the key is meant for. */
    urlVariable?: string;
    /** The provider's own client sends these variables as headers. Each has the text to put before its value. */
    headerVariables?: Record<string, string>;
    api?: Api;
  };
}

/** Stands in for a base URL when the editor provides the model. */
export const EDITOR_MODELS = 'vscode';

export const OPENAI_URL = 'https://api.openai.com/v1';

const NEEDS_A_KEY = 'Needs a key';
const LOCAL = 'On this computer';

export const PROVIDERS: Provider[] = [
  {
    name: 'OpenAI',
    baseUrl: OPENAI_URL,
    hint: NEEDS_A_KEY,
    service: {
      host: /^api\.openai\.com$/,
      path: '/v1',
      keyVariables: ['OPENAI_API_KEY'],
      urlVariable: 'OPENAI_BASE_URL',
      headerVariables: {
        OPENAI_ORG_ID: 'openai-organization:',
        OPENAI_PROJECT_ID: 'openai-project:',
        OPENAI_CUSTOM_HEADERS: '',
      },
      api: 'responses',
    },
  },
  {
    name: 'Anthropic',
    baseUrl: 'https://api.anthropic.com/v1',
    hint: NEEDS_A_KEY,
    service: {
      host: /^api\.anthropic\.com$/,
      path: '/v1',
      keyVariables: ['ANTHROPIC_API_KEY'],
      urlVariable: 'ANTHROPIC_BASE_URL',
      headerVariables: {
        ANTHROPIC_WORKSPACE_ID: 'anthropic-workspace-id:',
        ANTHROPIC_CUSTOM_HEADERS: '',
      },
      api: 'messages',
    },
  },
  {
    name: 'Gemini',
    baseUrl: 'https://generativelanguage.googleapis.com/v1beta/openai',
    hint: NEEDS_A_KEY,
    service: {
      host: /^generativelanguage\.googleapis\.com$/,
      path: '/v1beta/openai',
      keyVariables: ['GEMINI_API_KEY', 'GOOGLE_API_KEY'],
    },
  },
  {
    name: 'OpenRouter',
    baseUrl: 'https://openrouter.ai/api/v1',
    hint: NEEDS_A_KEY,
    service: { host: /^openrouter\.ai$/, path: '/api/v1', keyVariables: ['OPENROUTER_API_KEY'] },
  },
  {
    name: 'DeepSeek',
    baseUrl: 'https://api.deepseek.com/v1',
    hint: NEEDS_A_KEY,
    service: { host: /^api\.deepseek\.com$/, path: '/v1', keyVariables: ['DEEPSEEK_API_KEY'] },
  },
  {
    name: 'Azure',
    example: 'https://NAME.openai.azure.com',
    hint: 'Your endpoint and key',
    service: {
      host: /\.(openai|services\.ai|cognitiveservices)\.azure\.(com|us|cn)$/,
      path: '/openai/v1',
      keyVariables: ['AZURE_OPENAI_API_KEY'],
    },
  },
  {
    name: 'Bedrock',
    example: 'https://bedrock-mantle.REGION.api.aws',
    hint: 'Your endpoint and key',
    service: {
      host: /^bedrock-(mantle\.[\w-]+\.api\.aws|runtime\.[\w-]+\.amazonaws\.com)$/,
      path: '/anthropic/v1',
      keyVariables: ['AWS_BEARER_TOKEN_BEDROCK'],
    },
  },
  { name: 'Ollama', baseUrl: 'http://localhost:11434/v1', hint: LOCAL },
  { name: 'LM Studio', baseUrl: 'http://localhost:1234/v1', hint: LOCAL },
  { name: 'llama.cpp', baseUrl: 'http://localhost:8080/v1', hint: LOCAL },
  { name: 'VS Code', baseUrl: EDITOR_MODELS, hint: "The editor's models" },
  { name: 'Custom URL', example: 'http://localhost:8000/v1', hint: 'A server or gateway' },
];

function hostOf(baseUrl: string): string {
  return URL.canParse(baseUrl) ? new URL(baseUrl).hostname : '';
}

export function providerAt(baseUrl: string): Provider | undefined {
  const host = hostOf(baseUrl);
  return PROVIDERS.find(
    (provider) => provider.baseUrl === baseUrl || provider.service?.host.test(host),
  );
}

export function isLoopback(baseUrl: string): boolean {
  return /^((.+\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/.test(hostOf(baseUrl));
}
