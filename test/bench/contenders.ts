import { join } from 'node:path';
import { CLI } from '../support/cli';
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
    const settings = [
      'model = "gpt-5.5"',
      'model_provider = "mock"',
      'approval_policy = "never"',
      'check_for_update_on_startup = false',
      'web_search = "disabled"',
      'analytics.enabled = false',
      'feedback.enabled = false',
      'otel = { exporter = "none", metrics_exporter = "none" }',
      'features = { plugins = false, apps = false }',
      `model_providers.mock = { name = "mock", base_url = "${url}", wire_api = "responses", env_key = "MOCK_KEY" }`,
    ];
    home.write('.codex/config.toml', settings.join('\n'));
    return {
      args: [join(rivals, 'node_modules/.bin/codex'), 'exec', '-s', 'workspace-write', 'Go'],
      env: { MOCK_KEY: 'x' },
    };
  },
};

export const RIVALS = rivals ? [PI, CODEX] : [];
