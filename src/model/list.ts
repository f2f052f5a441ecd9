import type { ApiChoice, Server } from './config';
import { apiOf } from './connect';
import { Endpoint } from './endpoint';
import { providerAt } from './providers';

const NOT_FOR_CHAT =
  /embed|whisper|tts|dall-e|sora|moderation|transcribe|realtime|audio|image|veo-|davinci|babbage|aqa$/;

/** Lists the names of the models that the user can choose from. */
export async function listModels(server: Server, api: ApiChoice): Promise<string[]> {
  const speaksMessages = apiOf({ ...server, api, model: '' }) === 'messages';
  const names = await new Endpoint(server, speaksMessages).listModels();
  const provider = providerAt(server.baseUrl);
  if (!provider?.service) return names;
  // Azure lists what could be deployed, and requests name a deployment.
  if (provider.name === 'Azure') return [];
  return names
    .filter((name) => !NOT_FOR_CHAT.test(name))
    .map((name) => name.replace(/^models\//, ''));
}
