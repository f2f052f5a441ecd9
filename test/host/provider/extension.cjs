const vscode = require('vscode');

const MODEL = {
  id: 'reader',
  name: 'Reader',
  family: 'test',
  version: '1',
  maxInputTokens: 50_000,
  maxOutputTokens: 1000,
  capabilities: { toolCalling: true },
};

/** An editor model that reads a.txt, then repeats what the tool returned. */
exports.activate = () =>
  vscode.lm.registerLanguageModelChatProvider('scripted', {
    provideLanguageModelChatInformation: async () => [MODEL],
    provideTokenCount: async () => 1,
    async provideLanguageModelChatResponse(_model, messages, { tools }, progress) {
      const [last] = messages.at(-1).content;
      if (last.value?.includes('Spend it')) {
        throw Object.assign(new Error('Upgrade to go on.'), { name: 'ChatQuotaExceeded' });
      }
      progress.report(
        last.callId
          ? new vscode.LanguageModelTextPart(`${last.callId}: ${last.content[0].value}`)
          : new vscode.LanguageModelToolCallPart('first', tools[0].name, { path: 'a.txt' }),
      );
    },
  });
