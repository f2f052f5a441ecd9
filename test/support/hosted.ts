import { ModelOptions } from '../../src/model/config';
import { connect } from '../../src/model/connect';

/**
 * Providers, by their real hosts. The scripted server stands in for each as an HTTP proxy, so no
 * request leaves loopback.
 */
export const HOSTED = {
  'Claude at Anthropic': { baseUrl: 'http://api.anthropic.com/v1', model: 'claude-sonnet-5' },
  'an older Claude at Anthropic': {
    baseUrl: 'http://api.anthropic.com/v1',
    model: 'claude-haiku-4-5',
  },
  'GPT at OpenAI': { baseUrl: 'http://api.openai.com/v1', model: 'gpt-5.2' },
  'GPT at OpenAI, over Chat Completions': {
    baseUrl: 'http://api.openai.com/v1',
    model: 'gpt-5.1',
    api: 'chat',
  },
  'GPT at Azure': { baseUrl: 'http://test.openai.azure.com/openai/v1', model: 'gpt-5.5' },
  Gemini: {
    baseUrl: 'http://generativelanguage.googleapis.com/v1beta/openai',
    model: 'gemini-3.5-flash',
  },
  DeepSeek: { baseUrl: 'http://api.deepseek.com/v1', model: 'deepseek-v4-pro' },
  'Claude at OpenRouter': {
    baseUrl: 'http://openrouter.ai/api/v1',
    model: '~anthropic/claude-sonnet-latest',
  },
  'GPT at OpenRouter': { baseUrl: 'http://openrouter.ai/api/v1', model: 'openai/gpt-5.2' },
  'Claude at another gateway': { baseUrl: 'http://gateway.test/v1', model: 'claude-sonnet-4-6' },
  Mistral: { baseUrl: 'http://api.mistral.ai/v1', model: 'magistral-medium' },
};

/** Switches a rig to a model at one of these, or with other options. */
export function useModel(rig, options) {
  const { url } = rig.server;
  const model = connect({
    ...ModelOptions.parse({}),
    baseUrl: url,
    model: 'scripted',
    apiKey: 'test-key-0123456789',
    proxy: options.baseUrl && new URL(url).origin,
    ...options,
  });
  rig.host.model = async () => model;
  return model;
}
