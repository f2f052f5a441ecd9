import ignore from 'ignore';

const each = (names: string, pattern: (name: string) => string[]): string[] =>
  names.split(' ').flatMap(pattern);

/**
 * The patterns are in gitignore syntax. They cover the copies that editors and people keep under a
 * longer name, such as `.env~`.
 */
export const HIDDEN_PATTERNS: string[] = [
  ...['*.env', '*.env~', '*.env.local', '*.env.bak', '!*.env/', '!go.env'],
  // These two are words in a command more often than files.
  ...['!process.env', '!import.meta.env'],
  ...['.env', '.env.*', '.env[-_~]*', '.envrc', '.envrc.*', '..env.sw?', '\\#.env*', '.dev.vars*'],
  ...each('example sample template dist', (word) => [`!.env*[._-]${word}`, `!*${word}.env`]),
  '!.dev.vars.example',
  ...each('pem key', (end) => [`*.${end}`, `*.${end}~`, `*.${end}.bak`, `*.${end}.old`]),
  ...['*.p8', '*.p12', '*.pfx', '*.ppk', '*.jks', '*.keystore', '!debug.keystore'],
  ...each('rsa dsa ecdsa ed25519', (kind) => [`id_${kind}*`, `*_${kind}`, `!*_${kind}/`]),
  ...each('pub py go rs js ts c h java rb', (end) => [`!id_*.${end}`]),
  ...['.netrc', '_netrc', '.git-credentials', '.pgpass', '.pypirc', '.ssh/', '.gnupg/'],
  '**/.aws/credentials',
];

/** Projects need these files in view, though they may hold credentials beside their settings. */
export const CREDENTIAL_SETTINGS: string[] =
  '.npmrc .yarnrc .yarnrc.yml .mcp.json mcp.json auth.json gradle.properties local.properties pip.conf'.split(
    ' ',
  );

const matcher = ignore({ allowRelativePaths: true }).add(HIDDEN_PATTERNS);

/**
 * Whether a name is hidden outside the roots, where no .redlineignore holds. A folder's name ends
 * in `/`.
 */
export function isHiddenName(name: string): boolean {
  return matcher.ignores(name);
}
