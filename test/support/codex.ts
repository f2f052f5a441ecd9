/** Points Codex at a scripted server, and at nothing else. */
export function codexSettings(url) {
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
  return settings.join('\n');
}
