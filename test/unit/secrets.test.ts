import assert from 'node:assert/strict';
import { createECDH, createHash, createPrivateKey, generateKeyPairSync } from 'node:crypto';
import { symlinkSync } from 'node:fs';
import fc from 'fast-check';
import { Boundary } from '../../src/policy/boundary';
import { startRedacting } from '../../src/util/secrets/environment';
import { registerSecret } from '../../src/util/secrets/known';
import { PieceRedactor } from '../../src/util/secrets/pieces';
import { redact, redactValue } from '../../src/util/secrets/redact';
import { secretsInText, withoutCredentials } from '../../src/util/secrets/values';
import { DiskWorkspace } from '../../src/workspace/disk-workspace';
import { startRun } from '../support/cli';
import { useRigs } from '../support/rig';
import { judgeIn } from '../support/rules';
import { placeContract, useEnvironment } from '../support/sandbox';
import { isWindows, Scratch } from '../support/scratch';
import { call, chunk, edit, raw, read, shell, together, write } from '../support/scripted-server';

/** The same for the same seed, and nobody's. */
const madeUp = (seed, length = 32) =>
  createHash('sha512')
    .update(String(seed))
    .digest('base64')
    .replace(/\W/g, '')
    .slice(0, length - 1) + 7;
const pair = createECDH('secp521r1');
pair.setPrivateKey(createHash('sha512').update('a key').digest());
const point = pair.getPublicKey();
const [d, x, y] = [pair.getPrivateKey(), point.subarray(1, 67), point.subarray(67)].map((bytes) =>
  bytes.toString('base64url'),
);
const privateKey = createPrivateKey({ key: { kty: 'EC', crv: 'P-521', d, x, y }, format: 'jwk' });
const PEM = privateKey.export({ type: 'pkcs8', format: 'pem' });
const PEM_LINES = PEM.split('\n').slice(1, -2);

/** All that has left the process, or has been stored for reading. */
function allThatLeft({ server, home }, ...more) {
  const stored = Object.entries(home.snapshot()).filter(([path]) =>
    /\.log$|log\.jsonl$/.test(path),
  );
  return JSON.stringify([server.requests, stored, more]);
}

function assertHidden(text, secrets, part = 8) {
  for (const secret of secrets) {
    for (let at = 0; at === 0 || at + part <= secret.length; at++) {
      const found = text.indexOf(secret.slice(at, at + part));
      assert.equal(
        found,
        -1,
        `${secret} shows in: ${text.slice(Math.max(0, found - 150), found + 60)}`,
      );
    }
  }
}

describe('what counts as a secret', () => {
  before(startRedacting);
  const valuesIn = (text) => [...new Set(secretsInText(text, true).map(({ value }) => value))];
  const key = madeUp('key');

  for (const [text, expected] of [
    ['DB_PASSWORD=hunter2', 'hunter2'],
    [`export API_TOKEN="${key}" # the old one`, key],
    [`# STRIPE='${key}'\r\n`, key],
    ['SECRET=correct horse battery staple', 'correct horse battery staple'],
    ['DATABASE_URL=postgres://app:s3cr3t-pw@db/app', 's3cr3t-pw'],
    [`HOOK=https://example.com/hooks/${key}`, key],
    [`{ "auth": { "client_secret": "${key}" } }`, key],
    [`"args": ["--api-key", "${key}"]`, key],
    [`service:\n  password: ${key}`, key],
    [`machine example.com login me password ${key}`, key],
    [`//example.com/:_authToken=${key}`, key],
    [`extraheader = AUTHORIZATION: basic ${key}`, key],
    [`url = https://${key}@example.com/r.git`, key],
    [`${key}\n`, key],
    ["url = https://me:it's/4+x@example.com/r.git", "it's/4+x"],
    ['proxy = me:pw9-pw9@proxy.example.com:8080', 'pw9-pw9'],
    ['smtpPass = pw9-pw9', 'pw9-pw9'],
    ['SSHPASS=pw9-pw9', 'pw9-pw9'],
    ['SMTP_PWD=blueHorse', 'blueHorse'],
    ['export MAIL_PASS="open sesame"', 'open sesame'],
    ['STRIPE_SK=Qf8f3k2Lq9Zt', 'Qf8f3k2Lq9Zt'],
    ['db.example.com:5432:app:me:pw9-pw9', 'pw9-pw9'],
    ['machine example.com\n\tpassword\tpw9-pw9', 'pw9-pw9'],
    [`PG_PASSWORD=$\{PG_PASSWORD:-pw9-pw9}`, 'pw9-pw9'],
    ['SECRET="one\npw9-pw9"', 'pw9-pw9'],
  ]) {
    it(`is found in ${JSON.stringify(text)}`, () => assert.deepEqual(valuesIn(text), [expected]));
  }

  it('is no ordinary value, under any name', () => {
    const settings = `NODE_ENV=development SECRET_KEY=development DB_PASSWORD=postgres JWT_SECRET=changeme TOKEN_TTL=36000000
      AUTH=true TOKEN_HEADER=X-Auth-Token PRIVATE_KEY=./keys/server.pem TOKEN_URL=https://example.com/oauth/token PORT=5432
      DATABASE_URL=postgres://postgres:postgres@localhost/app CACHE_KEY=users-by-name API_KEY=$OTHER_KEY JWT_ALGORITHM=HS256
      AUTH_TOKEN_COOKIE=access_token TOKEN_ENCODING=cl100k_base PASSWORD_HASHER=argon2id CACHE_KEY=shop-cache-v1 BUCKET=mycompanyproductionassets2024 PAGE=http://localhost:8080/users/me@example.com
      DESKTOP_SESSION=ubuntu-wayland APP_NAME=MyGreatApplicationServer MODEL=claude-sonnet-4-5-20250929 S3_BUCKET=my-app-uploads-eu-west-1`;
    assert.deepEqual(valuesIn(settings.split(/\s+/).join('\n')), []);
    assert.equal(redact(settings), settings);
  });

  it('is known by its form, with the text around it left as it is', () => {
    for (const [before, secret, after = ''] of [
      ['token: ', `ghp_${madeUp(1, 36)}`],
      ['"a\\n', `npm_${madeUp(2, 36)}`, '"'],
      ['aws_secret_access_key = ', madeUp(3, 40)],
      ['postgres://app:', madeUp(4, 14), '@db.example.net/app'],
      ['', `sk_live_${madeUp(5)}`, '.'],
      ['Bearer ', `eyJ${madeUp(6)}.eyJ${madeUp(7)}.${madeUp(8)}`],
    ])
      assert.equal(redact(before + secret + after), `${before}[redacted]${after}`);
  });

  it('is what a test runner leaves of it on each side of a cut', () => {
    const value = madeUp('cut', 40);
    registerSecret(value);
    const [start, end] = [value.slice(0, 5), value.slice(-7)];
    assert.equal(redact(`'Token ${start}...${end}'`), "'Token [redacted]...[redacted]'");
    assert.equal(
      redact(`${start}[28 chars]${end} ${start}`),
      `[redacted][28 chars][redacted] ${start}`,
    );
  });

  it('is no code that only stands where a password would', () => {
    const line = 'echo postgres://a:x1;rm$IFS-r$IFS.;@host';
    assert.equal(redact(line), line);
  });

  it('is each line of a private key, however it is shown, and no mention of one', () => {
    const numbered = PEM.split('\n').map((line, at) => `certs/a.txt:${at}:+${line}`);
    const shown = [
      redact(numbered.join('\n')),
      redact(JSON.stringify(PEM)),
      redactValue(PEM.split('\n')),
    ];
    assertHidden(JSON.stringify(shown), PEM_LINES);
    assertHidden(redact(PEM.replace(PEM_LINES.at(-1), '+Q==').slice(0, -3)), ['Q==']);
    assert.equal(JSON.parse(shown[1]).split('\n').length, PEM.split('\n').length);
    const code =
      "const HEADER = '-----BEGIN PRIVATE KEY-----';\nfunction parsePrivateKeyInformation() {}";
    assert.equal(redact(code), code);
  });

  it('is taken out of settings, which keep the rest', () => {
    const settings =
      'a = 1\nindex-url = https://me:pw@example.com/x\n_auth=abc\n<id>x</id><password>pw</password>';
    assert.equal(
      withoutCredentials(settings),
      'a = 1\nindex-url = https://example.com/x\n<id>x</id>',
    );
  });

  it('is looked for in any text without a fault', () => {
    const parts = fc.constantFrom(
      ...'= : " \' \\ \n \r @ // % < > password Bearer \ud800 \0 \x1b['.split(' '),
      ' ',
      key,
      PEM.slice(0, 99),
    );
    fc.assert(
      fc.property(fc.array(parts, { maxLength: 40 }), (all) => {
        const text = all.join('');
        for (const { value } of secretsInText(text, true)) assert.ok(value.length > 0);
        assert.equal(redact(text).split('\n').length, text.split('\n').length);
        assert.ok(withoutCredentials(text).length <= text.length);
      }),
      { seed: 24, numRuns: 2000 },
    );
  });

  it('is redacted in pieces of any size, and all other text comes through', () => {
    const secrets = [`ghp_${madeUp(9, 36)}`, `xoxb-1234-${madeUp(10, 24)}`, ...PEM_LINES];
    const text = `Ünï a=${secrets[0]}, 中文\n${PEM}and "\x1b[31m${secrets[1]}\x1b[0m" end`;
    fc.assert(
      fc.property(fc.array(fc.integer({ min: 1, max: 90 }), { minLength: 1 }), (sizes) => {
        const redactor = new PieceRedactor();
        let shown = '';
        for (let at = 0, n = 0; at < text.length; n++) {
          const size = sizes[n % sizes.length];
          shown += redactor.add(text.slice(at, at + size));
          at += size;
        }
        // A token's first letters say only whose it is.
        assert.equal(
          (shown + redactor.end()).replace(/(gh?p?|xo?x?b?)\[red/g, '[red'),
          redact(text),
        );
      }),
      { seed: 24, numRuns: 300 },
    );
  });

  it('hides keys and env files under their usual names, and no code', async () => {
    const { isHidden } = await Boundary.load(new DiskWorkspace(new Scratch().dir), true);
    const hidden =
      'prod.env .env~ .env-local .envrc a/.dev.vars id_ed25519_work deploy_rsa AuthKey_X.p8 a.ppk a.pem.bak .netrc .ssh/config';
    const shown =
      '.npmrc .env.example .env-sample example.env id_rsa.pub id_rsa.go env.ts vite.env.ts a.env/b.js go.env debug.keystore';
    assert.deepEqual(`${hidden} ${shown}`.split(' ').filter(isHidden), hidden.split(' '));
  });
});

const PRINTER = `const [text, size] = [require('fs').readFileSync(process.argv[2], 'latin1'), +process.argv[3]];
const next = (at) => at < text.length && process.stdout.write(text.slice(at, at + size), 'latin1', () => setTimeout(next, 1, at + size));
next(0);`;

(isWindows ? describe.skip : describe)('secrets', () => {
  const startRig = useRigs();
  useEnvironment(() => ({}));

  it('reach no request, log, stored output or terminal, in pieces or across a cut', async () => {
    const plan = fc.record({
      seed: fc.nat(),
      size: fc.integer({ min: 1, max: 13 }),
      inside: fc.integer({ min: 9, max: 23 }),
      review: fc.constantFrom([], ['--draft']),
    });
    await fc.assert(
      fc.asyncProperty(plan, async ({ seed, size, inside, review }) => {
        const secrets = [0, 1, 2, 3, 4, 5].map((kind) => madeUp(`${seed} ${kind}`));
        const [modelKey, inEnvFile, inVariable, inRemote, inNpmrc, inServer] = secrets;
        secrets.push(`ghp_${madeUp(seed, 36)}`);
        const acrossCut = (secret, cut, rest) =>
          `${' '.repeat(cut - inside)}${secret}${' z'.repeat(rest)}\n`;
        const project = new Scratch({
          'print.cjs': PRINTER,
          all: `${secrets.join('\n')}\n`,
          '.npmrc': `//example.com/:_authToken=${inNpmrc}\n`,
          '.mcp.json': JSON.stringify({
            mcpServers: { a: { disabled: true, command: 'a', env: { API_KEY: inServer } } },
          }),
          'AGENTS.md': `Sign in with ${inEnvFile}.`,
          // A line of read_file, of a diff and of a search, and the two ends of a command's output.
          lines: [2000, 1000, 500, 300]
            .flatMap((cut) => secrets.map((one) => `x${acrossCut(one, cut, 200)}`))
            .join(''),
          ...Object.fromEntries(
            secrets.map((one, at) => [
              `big${at}`,
              acrossCut(one, 4000, 9000) + acrossCut(one, 99, 3990),
            ]),
          ),
        }).commit();
        project.write('.env', `SERVICE_TOKEN=${inEnvFile}\nNODE_ENV=development\n`);
        project.git('remote', 'add', 'origin', `https://me:${inRemote}@example.com/r.git`);
        const rig = await startRig(project);
        const said = `In development, ${secrets.join(' and ')}`.match(
          new RegExp(`.{1,${size}}`, 'g'),
        );
        rig.server.script(
          together(
            read('lines'),
            read('.npmrc'),
            read('.git/config'),
            call('search_files', { pattern: '^x' }),
          ),
          together(
            shell(`node print.cjs all ${size}; git remote -v; env`),
            call('job', { id: 1, offset: inside }),
          ),
          together(...secrets.map((_, at) => shell(`cat big${at}`))),
          edit('lines', 'x ', 'y ', { replace_all: true }),
          raw(said.map((content) => chunk({ content })).join('') + chunk({}, 'stop')),
        );
        const env = { REDLINE_API_KEY: modelKey, DEPLOY_TOKEN: inVariable };
        const run = await startRun(rig, [`Use ${inEnvFile}`, '--yolo', ...review], { env }).done;
        assert.match(run.stdout, /^In development, \[redacted\] and/, run.stderr);
        assertHidden(allThatLeft(rig, run), secrets);
        assert.equal(project.text('lines').split(inEnvFile).length, 5);
      }),
      { seed: 24, numRuns: 5, endOnFailure: true },
    );
  });

  it('are known when a command cuts or colours them, or has only just made one', async () => {
    const [old, fresh] = ['k3Xq9ZpT7vLm2Rw8Ys5Nc4Hd6Bf1Gj0a', madeUp('fresh')];
    const rig = await startRig({
      '.env': `TOKEN=${old}\n`,
      'new.sh': `echo KEY=${fresh} | tee .env.new`,
    });
    await rig.play(
      shell('head -c 26 .env; grep --color=always -E "[0-9]" .env'),
      shell('sh new.sh'),
    );
    assertHidden(allThatLeft(rig).replace(/\\u001b\[[\d;]*[mK]/g, ''), [old, fresh]);
  });

  it("in a key that is not hidden stay out of a file's pages, and of a search", async () => {
    for (const step of [
      call('read_file', { path: 'a.txt', offset: 1, limit: 2 }),
      call('search_files', { pattern: '^M' }),
    ]) {
      const pem = generateKeyPairSync('ec', { namedCurve: 'P-384' }).privateKey.export({
        type: 'sec1',
        format: 'pem',
      });
      const rig = await startRig({ 'a.txt': pem });
      assert.match((await rig.play(step))[0], /\[redacted\]/);
      assertHidden(allThatLeft(rig), pem.split('\n').slice(1, 3), 20);
    }
  });

  it('that become known later are left out of the history that is sent', async () => {
    const [rig, secret] = [await startRig({ a: madeUp('later') }), madeUp('later')];
    await rig.play(read('a'));
    rig.project.write('.env', `TOKEN=${secret}`);
    await rig.play();
    assertHidden(JSON.stringify(rig.server.requests.at(-1)), [secret]);
  });

  it('keep their bytes in what is written, and the review says which mark is one', async () => {
    const [rig, token] = [await startRig(), `ghp_${madeUp('written', 36)}`];
    await rig.play(together(write('a', token), write('b', '[redacted]')));
    assert.equal(rig.project.text('a'), token);
    assert.match(rig.reviews[0].warnings.join('\n'), /a gains a secret.*\nb gains the text/);
  });

  it('behind a link that is named .env are not read through it', async () => {
    const project = new Scratch({ 'settings.dev': 'CUSTOMER=Confidential\n' });
    symlinkSync('settings.dev', project.path('.env'));
    const rig = await startRig(project);
    const results = await rig.play(read('.env'), shell('cat .env'));
    assert.match(results[0], /hidden from the agent/);
    assert.equal(rig.events('decision').at(-1).rule, 'secret-file');
  });

  it('in .npmrc are not handed to a filter unasked', async () => {
    const rig = await startRig(
      { '.npmrc': `registry=r\n_authToken=${madeUp('npm')}\n` },
      { answers: 'nobody' },
    );
    const [plain, reversed] = await rig.play(shell('cat .npmrc'), shell('cat .npmrc | rev'));
    assert.equal(plain, 'registry=r\n_authToken=[redacted]\nExit code: 0');
    assert.match(reversed, /^Refused.*holds a credential/);
  });
});

/** Its .env was committed twice and then removed, and its example once had the same content as the first. */
function withOldEnv() {
  const project = new Scratch({
    '.env': 'MODE=sample\n',
    '.env.example': 'MODE=sample\n',
    a: 'a\n',
  }).commit();
  project.write('.env', 'CUSTOMER=Confidential\n');
  project.commit().git('rm', '-q', '.env');
  return project.commit();
}

placeContract("a hidden file in git's history", ({ startRig }) => {
  it('lets git go to another branch and back, and commit for a user who signs', async () => {
    const project = new Scratch({ '.env': 'MODE=old\n', a: 'old\n' }).commit();
    project.git('branch', 'old');
    project.write('.env', 'MODE=new\n');
    project.write('a', 'new\n');
    project.commit().git('config', 'commit.gpgSign', 'true');
    const rig = await startRig(project);
    const [shown] = await rig.play(
      shell('git checkout -q old && cat a && git checkout -q - && git status -s'),
    );
    assert.deepEqual([shown, rig.session.draft.paths], ['old\nExit code: 0', []]);
    const [made] = await rig.play(
      shell('git -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m x'),
    );
    assert.match(made, /Exit code: 0/);
  });

  it('is a notice to any program that asks git, and the rest is as it was', async () => {
    const project = withOldEnv();
    project.write('show.sh', 'git log -p; git cat-file -p $(git rev-parse HEAD~:.env)');
    project.write('prod.env', 'STAGED=Confidential\n');
    project.git('add', 'prod.env');
    const [rig, before] = [await startRig(project), project.git('for-each-ref')];
    const [shown, example] = await rig.play(
      shell('sh show.sh; git diff --cached'),
      shell('git show HEAD:.env.example'),
    );
    assert.deepEqual(
      [/Confidential/.test(shown), /hidden from the agent/.test(shown)],
      [false, true],
    );
    assert.deepEqual([example, project.git('for-each-ref')], ['MODE=sample\nExit code: 0', before]);
  });
});

describe("a hidden file in git's history, on the real files", () => {
  it('is asked about, by its id and under a prefix too', async () => {
    const project = withOldEnv();
    const id = project.git('rev-parse', 'HEAD~:.env').trim();
    const asks = [
      'git log -p',
      `git show ${id}`,
      `git cat-file -p ${id}`,
      'git format-patch --stdout -3',
    ];
    for (const line of [...asks, 'git log --oneline', 'git show HEAD:a', 'git add a']) {
      const { action } = await judgeIn(project, line, { allow: ['git'] });
      assert.equal(action, asks.includes(line) ? 'ask' : 'allow', line);
    }
  });
});
