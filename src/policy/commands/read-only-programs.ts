/** A program that only looks, as long as it is called in a way that is listed here. */
export interface ReadOnlyProgram {
  /** The program takes its operands as text, lists them, or shows their content. */
  uses: 'text' | 'names' | 'content';
  /** This lists the letters of the short flags. A colon follows a flag that takes a value. */
  short?: string;
  /** This lists the long flags. `=` follows a flag that takes a value. */
  long?: string;
  /** The program's first operand is a pattern or a script, unless a flag gives that. */
  script?: { flag?: RegExp; isHarmless?(script: string): boolean };
  /** The program would write to an operand beyond this many. */
  maxOperands?: number;
}

const SED_ADDRESS = String.raw`(?:\d+|\$|\+\d+|/(?:[^/\\[\n]|\\.|\[[^\]/\\\n]*\])*/I?)`;
const SED_PART = String.raw`(?:(?!\1)[^\\[\n]|\\.|\[(?:(?!\1)[^\]\n])*\])*`;
const SED_COMMAND = new RegExp(
  String.raw`[\s;}]*(?:${SED_ADDRESS}(?:,${SED_ADDRESS})?)?\s*!?\s*(?:\{|(?:[pdqnl=]|s([/|#,@])${SED_PART}\1${SED_PART}\1[gpiI\d]*)(?=[\s;}]|$))[\s;}]*`,
  'gy',
);

/** Whether a sed script only prints and substitutes. Other sed commands read, write and run. */
function isHarmlessSed(script: string): boolean {
  return script.replace(SED_COMMAND, '') === '';
}

function isHarmlessAwk(script: string): boolean {
  const writes = /\bprintf?\b.*[>|]/s;
  return (
    !/\b(system|getline|ENVIRON|ARGV|PROCINFO|SYMTAB)\b|@/.test(script) && !writes.test(script)
  );
}

const TEXT: ReadOnlyProgram = { uses: 'text' };
const ENDS: ReadOnlyProgram = {
  uses: 'content',
  short: 'n:c:qv0123456789',
  long: 'lines= bytes= quiet',
};
const SUMS: ReadOnlyProgram = { uses: 'content' };
const GREP: ReadOnlyProgram = {
  uses: 'content',
  short: 'EFGPiIvwxclLnohHsqrazZbe:m:A:B:C:0123456789',
  long: 'include= exclude= exclude-dir= regexp= color colour recursive line-number ignore-case invert-match count files-with-matches files-without-match only-matching word-regexp fixed-strings extended-regexp perl-regexp max-count= context= after-context= before-context= no-filename with-filename quiet null text binary-files= line-buffered',
  script: { flag: /^(e|regexp)$/ },
};
const AWK: ReadOnlyProgram = {
  uses: 'content',
  short: 'F:v:',
  script: { isHarmless: isHarmlessAwk },
};

export const POSIX_READ_ONLY: Record<string, ReadOnlyProgram> = {
  ...Object.fromEntries(
    'echo printf true false : pwd basename dirname seq sleep tr which type uname whoami nproc exit read break continue'
      .split(' ')
      .map((name) => [name, TEXT]),
  ),
  cd: { uses: 'names', maxOperands: 1 },
  ls: {
    uses: 'names',
    short: 'aAlhtrRSd1FipnCogGsUXvcu',
    long: 'all almost-all color human-readable recursive directory reverse group-directories-first sort= time-style=',
  },
  tree: { uses: 'names', short: 'adfFiChspL:I:P:', long: 'dirsfirst noreport gitignore prune' },
  du: { uses: 'names', short: 'shackmbd:', long: 'max-depth= apparent-size exclude=' },
  stat: { uses: 'names', short: 'Lc:', long: 'format= printf=' },
  realpath: { uses: 'names', short: 'ems' },
  readlink: { uses: 'names', short: 'fem' },
  cat: { uses: 'content', short: 'nbsAvetET', long: 'number' },
  head: ENDS,
  tail: ENDS,
  wc: { uses: 'content', short: 'lwcmL', long: 'lines words bytes' },
  nl: { uses: 'content', short: 'b:n:s:v:w:' },
  tac: SUMS,
  rev: SUMS,
  md5sum: SUMS,
  sha1sum: SUMS,
  sha256sum: SUMS,
  cksum: SUMS,
  file: { uses: 'content', short: 'bi', long: 'mime mime-type mime-encoding' },
  cut: { uses: 'content', short: 'sb:c:d:f:', long: 'complement delimiter= fields=' },
  sort: { uses: 'content', short: 'bdfghnrsuVzk:t:', long: 'reverse numeric-sort unique' },
  uniq: { uses: 'content', short: 'cdui', long: 'count', maxOperands: 1 },
  column: { uses: 'content', short: 'ts:' },
  paste: { uses: 'content', short: 'sd:' },
  fold: { uses: 'content', short: 'sw:' },
  comm: { uses: 'content', short: '123' },
  cmp: { uses: 'content', short: 'sl' },
  diff: { uses: 'content', short: 'uqwbBisyU:', long: 'unified brief color' },
  od: { uses: 'content', short: 'abcxA:t:N:j:' },
  xxd: { uses: 'content', short: 'pl:s:c:', maxOperands: 1 },
  hexdump: { uses: 'content', short: 'Cn:s:' },
  grep: GREP,
  egrep: GREP,
  fgrep: GREP,
  rg: {
    uses: 'content',
    short: 'FPUiSsvwxclnNoHIqau.0e:m:A:B:C:g:t:T:M:r:',
    long: 'files hidden no-ignore glob= type= type-not= regexp= line-number no-heading heading ignore-case smart-case fixed-strings count files-with-matches only-matching word-regexp multiline pcre2 max-count= max-depth= max-columns= context= after-context= before-context= color= sort= replace= no-filename with-filename column vimgrep stats',
    script: { flag: /^(e|regexp|files)$/ },
  },
  sed: {
    uses: 'content',
    short: 'nEre:',
    long: 'quiet',
    script: { flag: /^e$/, isHarmless: isHarmlessSed },
  },
  awk: AWK,
  gawk: AWK,
  jq: {
    uses: 'content',
    short: 'rcesSCMj',
    long: 'raw-output compact-output slurp sort-keys',
    script: { isHarmless: (script) => !/(?<![.\w])(env|import|include)\b|\$ENV/.test(script) },
  },
};

const CHILDREN: ReadOnlyProgram = {
  uses: 'names',
  long: 'path literalpath recurse force name file directory depth= filter= include= exclude=',
};
const CONTENT: ReadOnlyProgram = {
  uses: 'content',
  long: 'path literalpath raw totalcount= head= tail= first= last= encoding=',
};
const MATCHES: ReadOnlyProgram = {
  uses: 'content',
  long: 'path pattern= simplematch casesensitive notmatch list context=',
  script: { flag: /^pattern$/ },
};
const MOVE: ReadOnlyProgram = { uses: 'names', maxOperands: 1 };

/** The keys are lower-case names. Every PowerShell flag is a long one, with one dash. */
export const POWERSHELL_READ_ONLY: Record<string, ReadOnlyProgram> = Object.fromEntries(
  Object.entries({
    'get-childitem gci ls dir get-item test-path resolve-path': CHILDREN,
    'get-content gc cat type': CONTENT,
    'select-string sls': MATCHES,
    'set-location cd': MOVE,
    'write-output write-host echo get-location pwd select-object select sort-object measure-object format-table format-list out-string':
      TEXT,
  }).flatMap(([names, readOnly]) => names.split(' ').map((name) => [name, readOnly])),
);
