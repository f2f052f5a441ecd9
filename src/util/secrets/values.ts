export const REDACTED = '[redacted]';

const CREDENTIAL_NAME =
  /TOKEN(?!IZER)|SECRET|PASS_?(WOR|PHRA|WD)|CREDENTIAL|PRIVATE_?KEY|(API|ACCESS|ACCOUNT|ENCRYPTION|MASTER)_?KEY|AUTHORIZATION|_(PWD|AUTH|AUTH_?CONFIG)$|AUTH_?IDENT|(^|_)(PW|PAT)$|(?<!BY|COM|ASK)PASS$/i;
// These names hold a secret in some projects, and a plain name in others.
const DOUBTFUL_NAME =
  /WEBHOOK|(^|_)(KEYS?|AUTH|COOKIE|DSN|JWT|BEARER|SESSION|SALT)$|^OP_SESSION|^AWS_.*_ID$|_AUTH_SOCK$/i;
// As in TOKEN_TTL, the last word says that the value is only about a secret.
const ABOUT_A_SECRET =
  /_(UR[LI]|FILE|PATH|DIR|NAME|TYPE|HEADER|TTL|EXPIR\w+|TIMEOUT|LIFETIME|ALGORITHM|ENDPOINT|LENGTH|MODE|REGION|SOCK|HELPER|STORE|PROVIDER|BACKEND|ENCODING|HASHER|ISSUER|AUDIENCE|TEMPLATE|USER)$|(^|_)(TOKEN_COOKIE|(CACHE|SORT|PARTITION|PRIMARY|ROUTING)_KEY)$/i;
const REFERENCE = /^(\$\{?[A-Za-z_]\w*\}?|%\w+%)$|\$\{[A-Za-z_][^{}]*\}|^\{\{|^<.*>$/;
const LOCATION = /^([~.]{0,2}[\\/]|[a-z]:[\\/]|[a-z][\w+.-]*:\/\/)/i;
const STARTS_LIKE_A_TOKEN =
  /^(gh[opsur]_|github_pat_|glpat-|sk[-_]|xox[a-z]-|AKIA|AIza|hf_|eyJ)[\w-]{12}/;
const MAX_VALUE_CHARS = 10_000;

/** Captures a URL's user, its password, and its host. */
export const USER_IN_URL = /:\/\/([^\s/:@'"]{0,500})(?::([^\s/'"]{1,500}))?@([^\s/@'"]{0,255})/g;
// People paste a password into a URL as it is. In one setting's value, the last `@` ends it.
const LOOSE_USER =
  /^(?:[a-z][\w+.:-]*:\/\/|(?![^:]*:\/\/))[^\s/:]{1,500}:(?!\d+\/)(\S{1,500})@[\w.-]+(?:[:/?]|$)/i;
const PGPASS_LINE = /^[^\s:#]+:(?:\d+|\*):[^\s:]+:[^\s:]+:(.+)/gm;
const AUTHORIZATION = /\b(?:Bearer|Basic|Token) +([\w.~+/=-]{12,})/gi;
// Each pattern finds a name and its value: in a line of settings, in JSON and its lists of flags,
// in XML, and in a .netrc or a query.
const SETTINGS = [
  /^[ \t#]{0,80}(?:export |- )?([^\s=]{1,200}?)[ \t]{0,80}(?:=|:[ \t])(.*)/gm,
  /^(?:export )?(\w{1,200})=("[^"]{1,10000}"|'[^']{1,10000}')/gm,
  /"([\w.-]{1,100})"\s{0,80}:\s{0,80}("(?:[^"\\\n]|\\.){1,5000}")/g,
  /"(--[\w-]{1,100})",\s{0,80}("[^-"\\\n][^"\\\n]{1,5000}")/g,
  /<([\w.-]{1,100})>([^<\n]+)/g,
  /(?:[\s;?&]|^)(password(?=[ \t])|\w{1,40}(?==))(?:=|[ \t]{1,80})([^\s;&'"]+)/gm,
];

function inWords(name: string): string {
  return name
    .replace(/["']/g, '')
    .replace(/([a-z])(?=[A-Z])/g, '$1_')
    .replace(/[^A-Za-z\d]/g, '_');
}

export function hasSecretName(name: string): boolean {
  return CREDENTIAL_NAME.test(inWords(name)) || DOUBTFUL_NAME.test(inWords(name));
}

/** Whether digits, capitals and small letters take turns more often than they do in words. */
export function looksRandom(text: string): boolean {
  const turns = text.match(/\d(?=[A-Za-z])|[A-Za-z](?=\d)|[a-z](?=[A-Z])|[A-Z]{2}(?=[a-z])/g) ?? [];
  return turns.length >= text.length * 0.3;
}

function isGenerated(value: string): boolean {
  const runs = value.match(/[A-Za-z\d]{20,}/g) ?? [];
  return (
    (value.length >= 20 && looksRandom(value)) ||
    runs.some((run) => /\d/.test(run) && !/^[a-z]+\d{1,4}$/.test(run))
  );
}

/** Whether a password differs enough from ordinary words and numbers to be replaced wherever it stands. */
export function isDistinctive(value: string): boolean {
  if (value.length < 6 || value.includes(REDACTED) || REFERENCE.test(value)) return false;
  if (/^[\d.:_ -]+[a-z]{0,2}$/.test(value)) return value.length >= 16;
  if (/^([A-Z]?[a-z]+|[A-Z]+)$/.test(value))
    return value.length >= 16 || (value.length >= 8 && /[^aeiouy]{5}/i.test(value));
  // Short values of these forms also occur in names and in hashes.
  return value.length >= 12 || !/^([a-z._ -]+|[\da-f]+)$/i.test(value);
}

/** A secret, with the text around it if the secret is too ordinary to be recognised alone. */
export interface Secret {
  value: string;
  before?: string;
  after?: string;
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function secretsInUrls(text: string): Secret[] {
  return [...text.matchAll(USER_IN_URL)].flatMap(([, user = '', password = '', host = '']) => {
    const token = isGenerated(user) ? [{ value: user }] : [];
    if (isDistinctive(password) && password !== 'x-oauth-basic')
      return [...token, { value: password }, { value: decoded(password) }];
    const isRemote = host.includes('.') && !host.startsWith('127.');
    const isFramed = password && isRemote && password !== REDACTED && !REFERENCE.test(password);
    return isFramed ? [...token, { value: password, before: ':', after: `@${host}` }] : token;
  });
}

/** A file is hidden for its secrets, so less is needed to take one of its values for a secret. */
function isShortSecret(name: string, value: string): boolean {
  const words = inWords(name);
  if (isAboutASecret(words) || REFERENCE.test(value) || value.includes(REDACTED)) return false;
  const isMadeUp =
    /^[A-Za-z][A-Za-z._ -]{7,}$/.test(value) && /.[A-Z].*[a-z]|[a-z][A-Z]| /.test(value);
  if (isMadeUp) return CREDENTIAL_NAME.test(words);
  return /^[\w+=-]{12,}$/.test(value) && /\d/.test(value) && looksRandom(value);
}

function isAboutASecret(words: string): boolean {
  return ABOUT_A_SECRET.test(words) || /(^|_)(KEY|SECRET|TOKEN)_ID$/i.test(words);
}

function isSecretValue(name: string, value: string, isHidden: boolean): boolean {
  if (!isDistinctive(value)) return false;
  if (STARTS_LIKE_A_TOKEN.test(value) && /\d/.test(value)) return true;
  const words = inWords(name);
  const isAbout = isAboutASecret(words);
  if (LOCATION.test(value)) {
    // One key in 64 starts with a slash.
    const isKey = /^\/[A-Za-z\d+/=]{20,}$/.test(value) && looksRandom(value);
    return isKey && (isHidden || hasSecretName(name));
  }
  if (CREDENTIAL_NAME.test(words) && !isAbout) return true;
  if (DOUBTFUL_NAME.test(words) && !isAbout && value.length >= 12 && /\d/.test(value)) return true;
  return (isHidden || hasSecretName(name)) && !/\s/.test(value) && isGenerated(value);
}

/**
 * Finds the secrets in one setting. In a hidden file, a generated value is a secret under any name.
 */
export function secretsInSetting(name: string, value: string, isHidden = false): Secret[] {
  if (value.length > MAX_VALUE_CHARS) return [];
  const fallback = /^\$\{\w+:?[-=]([^{}]+)\}$/.exec(value)?.[1];
  if (fallback) return secretsInSetting(name, fallback, isHidden);
  const isAddress = value.includes('://') || /proxy$/i.test(name);
  const password = isAddress ? LOOSE_USER.exec(value)?.[1] : undefined;
  const inHeaders = [...value.matchAll(AUTHORIZATION)]
    .map(([, token = '']) => token)
    .filter(isDistinctive);
  const isAddressSecret = /^https?:/.test(value) && (isHidden || /WEBHOOK/i.test(name));
  const inAddress = isAddressSecret ? value.split(/[/?&=#@]/).slice(3) : [];
  const whole = inHeaders.length === 0 && isSecretValue(name, value, isHidden);
  const values = [
    ...inHeaders,
    ...(password && password !== 'x-oauth-basic' ? [password] : []),
    ...inAddress.filter((part) => !part.includes('.') && isGenerated(part)),
    ...(whole ? value.split(/\r?\n/).map((line) => line.trim()) : []),
  ].filter((own) => isDistinctive(own) && !own.startsWith('-----'));
  if (isHidden && values.length === 0 && isShortSecret(name, value)) values.push(value);
  return [...secretsInUrls(value), ...values.map((own) => ({ value: own }))];
}

/** Finds the secrets in a command's arguments, as in `--api-key VALUE` or `--token=VALUE`. */
export function secretsInArguments(args: string[]): Secret[] {
  return args.flatMap((arg, at) => {
    const flag = /^--[\w-]+$/.test(args[at - 1] ?? '') && !arg.startsWith('-') && args[at - 1];
    return flag ? secretsInSetting(flag, arg) : secretsInText(arg, false);
  });
}

function unquoted(written: string): string {
  const value = written.trim();
  const quote = /^["'`]/.exec(value)?.[0];
  if (!quote) return value.replace(/\s#.*/, '').trim();
  const end = value.slice(1).search(new RegExp(`(?<!\\\\)${quote}`));
  return value.slice(1, end === -1 ? undefined : end + 1).replaceAll(`\\${quote}`, quote);
}

/** Finds the secrets in a file of settings, whatever its syntax. */
export function secretsInText(text: string, isHidden: boolean): Secret[] {
  const settings = SETTINGS.flatMap((pattern) => [...text.matchAll(pattern)]);
  // A file such as master.key holds nothing but the secret.
  const only = isHidden && /^[^\s=]+={0,2}$/.test(text.trim()) ? text.trim() : '';
  return [
    ...secretsInUrls(text),
    ...secretsInSetting('', only, isHidden),
    ...(isHidden ? [...text.matchAll(PGPASS_LINE)] : []).flatMap(([, password = '']) =>
      secretsInSetting('password', password.trim()),
    ),
    ...settings.flatMap(([, name = '', value = '']) =>
      secretsInSetting(name, unquoted(value), isHidden),
    ),
  ];
}

/**
 * Removes the credentials from a file of settings, so that it still parses but signs in nowhere.
 */
export function withoutCredentials(text: string): string {
  const namesOne = (line: string): boolean => {
    const name = inWords(/^\s*([^\s=]+)\s*[=:]/.exec(line)?.[1] ?? '').replace(/_+$/, '');
    return (
      (CREDENTIAL_NAME.test(name) || /[a-z]_Key$/.test(name)) &&
      !ABOUT_A_SECRET.test(name) &&
      !/[=:]\s*[[{]?\s*$/.test(line)
    );
  };
  return text
    .replace(/<(password|passphrase|privateKey|httpHeaders)>[\s\S]*?<\/\1>/g, '')
    .replace(USER_IN_URL, (whole, user, password, host) =>
      password || isGenerated(user) ? `://${host}` : whole,
    )
    .split('\n')
    .filter((line) => !namesOne(line) && secretsInText(line, false).length === 0)
    .join('\n');
}
