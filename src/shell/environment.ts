import { redact } from '../util/secrets';

export type Environment = Record<string, string>;

const KEY_VARIABLES = /^(REDLINE_API_KEY|OPENAI_(API_KEY|ADMIN_KEY|CUSTOM_HEADERS))$/i;
// The extension host sets these for itself, and they break other Electron and Node programs.
const EDITOR_VARIABLES = /^(ELECTRON_|VSCODE_)/;

const NON_INTERACTIVE: Environment = {
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  EDITOR: 'false',
  VISUAL: 'false',
  GIT_EDITOR: 'false',
  GIT_SEQUENCE_EDITOR: 'false',
  GIT_ASKPASS: '',
  GIT_TERMINAL_PROMPT: '0',
  GCM_INTERACTIVE: 'never',
  SSH_ASKPASS_REQUIRE: 'never',
  DEBIAN_FRONTEND: 'noninteractive',
  PYTHONUNBUFFERED: '1',
  PYTHONIOENCODING: 'utf-8',
};

/** The environment of every child process: the user's, without the model key under any name. */
export function childEnvironment(env = process.env): Environment {
  const kept: Environment = {};
  for (const [name, value] of Object.entries(env)) {
    if (value === undefined || KEY_VARIABLES.test(name) || EDITOR_VARIABLES.test(name)) continue;
    if (redact(value) === value) kept[name] = value;
  }
  return { ...kept, ...NON_INTERACTIVE };
}
