import { load } from '../lazy/load';
import { registerSecrets } from './known';
import { registerPrivateKeys } from './private-keys';
import { useDetector } from './redact';
import { secretsInSetting } from './values';

export function registerSettings(settings: Record<string, string | undefined>): void {
  for (const [name, value = ''] of Object.entries(settings)) {
    registerPrivateKeys(value);
    registerSecrets(secretsInSetting(name, value));
  }
}

/**
 * Makes the redactor know the forms of tokens, and the environment's secrets. Call this before
 * anything is stored or shown.
 */
export function startRedacting(): void {
  useDetector((text) => load('detector').findTokens(text));
  registerSettings(process.env);
}
