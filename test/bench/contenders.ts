import { join } from 'node:path';
import { CLI } from '../support/cli';
import { codexSettings } from '../support/codex';
import { call, read } from '../support/scripted-server';

const rivals = process.env.REDLINE_BENCH_RIVALS;

export const REDLINE = {
  name: 'Redline',
  read,
  launch: (url, _home, flags = []) => ({
    args: [
      CLI,
      'run',
      'Go',
      '--yolo',
      '--base-url',
      url,
      '--model',
      'mock',
      '--max-steps',
      '1000',
      ...flags,
    ],
  }),
};

const PI = {
  name: 'pi',
  read: (path) => call('read', { path }),
  launch(baseUrl, home) {
    const mock = { baseUrl, api: 'openai-completions', apiKey: 'x', models: [{ id: 'mock' }] };
    home.write('.pi/agent/models.json', JSON.stringify({ providers: { mock } }));
    return {
      args: [
        join(rivals, 'node_modules/.bin/pi'),
        '--provider',
        'mock',
        '--model',
        'mock',
        '-p',
        'Go',
      ],
      env: { PI_OFFLINE: '1', PI_TELEMETRY: '0', PI_SKIP_VERSION_CHECK: '1' },
    };
  },
};

const CODEX = {
  name: 'Codex',
  // It has no tool for reading.
  read: (path) => call('exec_command', { cmd: `cat ${path}` }),
  launch(url, home) {
    home.write('.codex/config.toml', codexSettings(url));
    return {
      args: [join(rivals, 'node_modules/.bin/codex'), 'exec', '-s', 'workspace-write', 'Go'],
      env: { MOCK_KEY: 'x' },
    };
  },
};

export const RIVALS = rivals ? [PI, CODEX] : [];
