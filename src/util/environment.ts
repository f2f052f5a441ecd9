import { holdsKey } from './secrets/known';
import { redact } from './secrets/redact';
import { hasSecretName } from './secrets/values';

export type Environment = Record<string, string>;

const KEY_VARIABLES =
  /^(REDLINE_(API_KEY|INPUT_\w+)|OPENAI_(API|ADMIN)_KEY|(OPENAI|ANTHROPIC)_CUSTOM_HEADERS)$/i;
// The extension host sets these variables for itself, and they break other Electron and Node
// programs.
const EDITOR_VARIABLES = /^(ELECTRON_|VSCODE_)/;

const NON_INTERACTIVE: Environment = {
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  EDITOR: 'false',
  VISUAL: 'false',
  // With `true` as its editor, git takes the message or the list that it would have offered.
  GIT_EDITOR: 'true',
  GIT_SEQUENCE_EDITOR: 'true',
  GIT_ASKPASS: '',
  GIT_TERMINAL_PROMPT: '0',
  GCM_INTERACTIVE: 'never',
  SSH_ASKPASS_REQUIRE: 'never',
  DEBIAN_FRONTEND: 'noninteractive',
  PYTHONUNBUFFERED: '1',
  PYTHONIOENCODING: 'utf-8',
};

const ORDINARY =
  /^(PATH|HOME|USER|LOGNAME|SHELL|TERM|LANG|LC_\w+|TZ|CI|NO_COLOR|VIRTUAL_ENV|CONDA_PREFIX|(JAVA|CARGO|RUSTUP|GEM|VOLTA)_HOME|GO(PATH|ROOT)|(PYTHON|NODE_|LD_LIBRARY_)PATH|(PYENV|DOTNET)_ROOT|NVM_DIR)$/;
const ON_WINDOWS =
  /^(Path|PATHEXT|SystemRoot|SystemDrive|ComSpec|TEMP|USERPROFILE|(LOCAL)?APPDATA|ProgramData|ProgramFiles(\(x86\))?|PROCESSOR_ARCHITECTURE)$/i;
const FOR_THE_NETWORK =
  /^((https?|no|all)_proxy|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|PIP_CERT|\w+_CA_BUNDLE|GIT_SSL_CAINFO)$/i;

const SECRET_VALUE =
  /:\/\/[^/\s@:]*:[^/\s@]+@|-----BEGIN |\b(password|pwd|accountkey)=|\b(gh[opsur]_|github_pat_|glpat-|sk[-_]|xox[a-z]-|AKIA|AIza|hf_|eyJ)[\w-]{12}/i;

function looksSecret(name: string, value: string): boolean {
  return hasSecretName(name) || SECRET_VALUE.test(value) || redact(value) !== value;
}

/**
 * Returns the environment for a draft: the user's, without what looks like a secret by its name or
 * its value.
 */
export function lessSecrets(network: boolean, env = process.env): Environment {
  const isKept = ([name, value = '']: [string, string | undefined]): boolean =>
    (FOR_THE_NETWORK.test(name) && network) || !looksSecret(name, value);
  const kept = Object.fromEntries(Object.entries(env).filter(isKept));
  // Git stops at a numbered setting that is not whole.
  const isTorn = Object.keys(env).some((name) => name.startsWith('GIT_CONFIG_') && !(name in kept));
  return childEnvironment(isTorn ? { ...kept, GIT_CONFIG_COUNT: undefined } : kept);
}

/**
 * Returns the environment for restricted mode or an MCP server: only what tools need to find
 * themselves.
 */
export function scrubbedEnvironment(network: boolean, env = process.env): Environment {
  const isKept = (name: string): boolean =>
    ORDINARY.test(name) ||
    (process.platform === 'win32' && ON_WINDOWS.test(name)) ||
    (network && FOR_THE_NETWORK.test(name));
  return childEnvironment(Object.fromEntries(Object.entries(env).filter(([name]) => isKept(name))));
}

/**
 * Returns the environment of every child process: the user's, without the model key under any name.
 */
export function childEnvironment(env = process.env): Environment {
  const kept: Environment = {};
  for (const [name, value] of Object.entries(env)) {
    if (value === undefined || KEY_VARIABLES.test(name) || EDITOR_VARIABLES.test(name)) continue;
    if (!holdsKey(value)) kept[name] = value;
  }
  return { ...kept, ...NON_INTERACTIVE };
}
