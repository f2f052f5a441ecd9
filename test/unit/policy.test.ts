import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { win32 } from 'node:path';
import { parseBash } from '../../src/exec/shell/bash';
import { Boundary } from '../../src/policy/boundary';
import { CAUTIONS } from '../../src/policy/commands/cautions';
import { DENIALS } from '../../src/policy/commands/denials';
import { matchesRule, shapeOf } from '../../src/policy/commands/rule';
import { DiskWorkspace } from '../../src/workspace/disk-workspace';
import { relativeInside } from '../../src/workspace/paths';
import { useRigs } from '../support/rig';
import { judgeIn } from '../support/rules';
import { isWindows, Scratch } from '../support/scratch';
import { call, edit, read, say, shell, write } from '../support/scripted-server';

// These commands are only ever judged, never run.
const ALLOW = [
  'cd',
  'echo',
  'ls',
  'cat',
  'pytest',
  'git diff',
  'git status',
  'npm',
  'npx',
  'find',
  'rm',
  'make deploy',
];
const lines = (text) =>
  text
    .trim()
    .split('\n')
    .map((line) => line.trim().replaceAll('⏎', '\n'));

const STANDARD = {
  allow: lines(String.raw`
    pytest
    pytest -x tests/test_a.py
    git diff --stat
    cd src && git status
    git status; git diff | cat
    ls || echo none
    echo $(git status)
    echo "rm -rf /"
    echo 'sudo $(x)'
    ls 2>&1 >/dev/null
    cat < notes.txt
    env CI=1 pytest
    NODE_ENV=test npm test
    timeout 10 pytest
    nice -n 5 pytest
    sh -c 'git diff'
    bash -lc "cd a && pytest"
    ls | xargs cat
    "git" 'diff'
    (cd a; ls)
    for f in a b; do cat $f; done
    if ls; then echo yes; fi
    ls # rm -rf x
    cat <<'EOF'⏎$(sudo x)⏎EOF
    ls \⏎ -l
    npx vitest run
    find . -name x -exec cat {} \;
    make deploy
    rm -f a.txt`),
  ask: lines(`
    python x.py
    pytest-evil
    ./pytest
    git difftool
    git commit -m "$(echo hi)"
    git -C other commit
    ls && python x.py
    ls⏎python x.py
    ls & python x.py
    ls | tee out
    echo $(python x.py)
    cat <(python x.py)
    echo x > a.txt
    echo x >> a.txt
    echo x &> a.txt
    > a.txt
    PATH=. ls
    LD_PRELOAD=x.so ls
    export PATH=.; ls
    env NODE_OPTIONS=-r npm test
    ./env ls
    sh -c 'python x.py'
    bash script.sh
    ls | xargs python
    find . -exec python {} +
    find . -delete
    rm -r build
    ls() { python x.py; }; ls
    cat .env
    cat < config/.env
    npm publish
    npm run deploy
    npm run db:migrate
    npm install -g x
    npx prisma migrate deploy
    npx vercel
    git push origin main`),
  'ask-person': lines(`
    $CMD
    "$(echo rm)" x
    /bin/r? x
    eval "$X"
    sh -c "$X"
    echo x | sh
    bash <(echo ls)
    env $X
    ls | xargs env
    rm $FLAGS x
    git $SUB
    git push $FLAG
    git -c alias.x='!id' x
    alias ls=x
    echo "unclosed
    ls &&`),
  deny: lines(String.raw`
    rm -rf x
    rm -fr x
    a=r; $a"m" -rf x
    $'\x72m' -rf x
    {rm,-rf,x}
    rm -{r,f} x
    rm -r -f x
    rm x -Rf
    rm --force --recursive x
    /bin/rm -rf x
    \rm -rf x
    'r'm -r"f" x
    r\⏎m -rf x
    rm > log -rf x
    ls && rm > log -rf x
    ls && rm -rf x
    ls | rm -rf x
    echo $(rm -rf x)
    echo "$(rm -rf x)"
    x=$(rm -rf x)
    cat <(rm -rf x)
    cat <<EOF⏎$(rm -rf x)⏎EOF
    { rm -rf x; }
    f() { rm -rf x; }
    while true; do rm -rf x; done
    sh -c 'rm -rf x'
    bash -e -o pipefail -c "sh -c 'rm -rf x'"
    bash -c 'A=1 rm -rf x'
    eval rm -rf x
    env -i A=1 rm -rf x
    env -S 'rm -rf x'
    command rm -rf x
    exec rm -rf x
    nohup nice timeout -s KILL 5 rm -rf x
    time rm -rf x
    busybox rm -rf x
    ls | xargs -n 1 rm -rf
    find . -exec rm -rf {} \;
    trap 'rm -rf x' EXIT
    watch -n 1 rm -rf x
    npx rimraf x
    uv run rm -rf x
    git push --force
    git push -uf origin main
    git --no-pager -C x push origin +main
    git reset HEAD~1 --hard
    git clean -xfd
    git checkout -- .
    git stash clear
    sudo ls
    env sudo ls
    doas ls
    systemctl stop x
    apt install x
    echo x > /etc/hosts
    echo x >> ~/.bashrc
    echo x | tee -a /etc/hosts`).concat('echo `rm -rf x`', ['echo $', '{a:-`sudo id`}'].join('')),
};

const OTHERWISE = [
  [
    { dialect: 'powershell' },
    {
      allow: [
        'git status; ls',
        'git status --porcelain=v2 -- src',
        'Get-Content src/a.ts -Tail 5 | Select-String x',
      ],
      ask: [
        'Get-Date',
        'ls > out.txt',
        'gci env:',
        'gc .e*',
        'gci -Force | sls x',
        'gc ../x',
        'echo $env:X > a',
      ],
      'ask-person': ['& $x', 'iex $y', '[IO.File]::Delete("x")'],
      deny: [
        'Remove-Item -Recurse -Force x',
        'ls | % { rm -r -fo x }',
        'cmd /c rd /s /q x',
        'git.exe push --force',
        'git push --repo=origin --force',
      ],
    },
  ],
  [
    { mode: 'restricted', isolation: 'sandbox' },
    {
      allow: ['npm test'],
      ask: ['python x.py'],
      deny: ['npm install', 'curl x', 'python -m pip install x', 'npm i -g x', 'npm publish'],
    },
  ],
  [
    { mode: 'restricted', isolation: 'none' },
    { allow: ['npm test'], deny: ['python x.py', '$X', 'ls > a'] },
  ],
  [
    { isolation: 'contained' },
    {
      allow: ['python x.py > a', 'rm -rf build', 'PATH=. x'],
      ask: ['npm install', 'git push'],
      deny: ['sudo ls'],
    },
  ],
  [
    { lifted: ['force-delete', 'privilege'], allow: ['rm -rf build', 'sudo'] },
    { allow: ['rm -rf build'], ask: ['rm -rf src'], deny: ['sudo git reset --hard'] },
  ],
];

const project = new Scratch({
  '.redlineignore': '\ufeff# private\r\nsecrets/\r\n*.sqlite\r\n!public.pem\r\n',
  '.env': '',
  'src/a.ts': '',
  '.git/config': '',
});
const boundary = Boundary.load(new DiskWorkspace(project.dir), true);

describe('command rules', () => {
  for (const [facts, table] of [[{}, STANDARD], ...OTHERWISE]) {
    for (const [action, commands] of Object.entries(table)) {
      for (const text of commands) {
        it(`${action} ${JSON.stringify(text)} ${Object.values(facts).join(' ')}`, async () => {
          const verdict = await judgeIn(project, text, { allow: ALLOW, ...facts });
          assert.equal(verdict.action, action, verdict.rule);
        });
      }
    }
  }

  for (const rule of [...DENIALS, ...CAUTIONS]) {
    it(`${rule.name} matches its examples, and spares the others`, async () => {
      const matched = [];
      for (const text of [...rule.matches, ...rule.spares]) {
        if (matchesRule(rule, shapeOf(parseBash(text).commands[0].words))) matched.push(text);
      }
      assert.deepEqual(matched, rule.matches);
    });
  }
});

describe('the boundary', () => {
  const PATHS = [
    ['src/a.ts', 'change', 'src/a.ts'],
    ['./src/../src/new.ts', 'change', 'src/new.ts'],
    [project.path('src/a.ts'), 'read', 'src/a.ts'],
    ['..data', 'read', '..data'],
    ['.git/config', 'read', '.git/config'],
    ['.gitignore', 'change', '.gitignore'],
    ['.env.example', 'read', '.env.example'],
    ['public.pem', 'read', 'public.pem'],
    ...[
      '../x',
      'src/../../x',
      '/etc/passwd',
      '~/.ssh/config',
      `${project.dir}-sibling/x`,
      'a\0b',
    ].map((path) => [path, 'read', 'outside-workspace']),
    ...['.git/config', '.git/hooks/x', '.GIT/config', 'sub/.git/x', '.git./x', 'git~1/x'].map(
      (path) => [path, 'change', 'git-folder'],
    ),
    ...['.env', '.ENV', 'api/.env.local', 'id_rsa', 'a/b.pem', 'secrets/x', 'db.sqlite'].map(
      (path) => [path, 'read', 'hidden-file'],
    ),
  ];
  const LINKS = [
    ['out', '..', 'out/x', 'read', 'outside-workspace'],
    ['dangling', '../nothing/here', 'dangling', 'change', 'outside-workspace'],
    ['hooks', '.git', 'hooks/x', 'change', 'git-folder'],
    ['innocent', '.env', 'innocent', 'read', 'hidden-file'],
    ['alias', 'src', 'alias/a.ts', 'change', 'src/a.ts'],
    ['away', '..', 'away', 'remove', 'away'],
  ];
  for (const [name, target, ...row] of isWindows ? [] : LINKS) {
    symlinkSync(target, project.path(name));
    PATHS.push(row);
  }
  for (const [path, intent, expected] of PATHS) {
    it(`${intent} ${JSON.stringify(path.replace(project.dir, 'ROOT'))}: ${expected}`, async () => {
      const resolved = boundary.then((loaded) => loaded.resolve(path, intent));
      assert.equal(await resolved.catch((error) => error.rule), expected);
    });
  }

  it('understands drive letters', () => {
    const inside = (path) => relativeInside('C:\\work', path, win32);
    assert.deepEqual(
      ['c:\\WORK\\a\\b', 'D:\\work\\a', 'C:\\work2', '\\\\host\\share'].map(inside),
      ['a/b', undefined, undefined, undefined],
    );
  });
});

describe('the gate', () => {
  const startRig = useRigs();

  it('hides secrets from read, list and search, and logs the refusal', async () => {
    const rig = await startRig({
      '.env': 'TOKEN=1',
      'a.txt': 'TOKEN',
      'private/b': 'TOKEN',
      '.redlineignore': 'private',
    });
    const results = await rig.play(
      read('.env'),
      call('list_files'),
      call('search_files', { pattern: 'TOKEN' }),
    );
    assert.match(results[0], /hidden/);
    assert.deepEqual(
      [results[1].split('\n').sort(), results[2]],
      [['.redlineignore', 'a.txt'], 'a.txt:1:TOKEN'],
    );
    assert.equal(rig.events('decision').find(({ allowed }) => !allowed).rule, 'hidden-file');
  });

  it('neither offers nor runs changes in read-only mode, and offers to carry out a plan', async () => {
    const rig = await startRig({}, { mode: 'read-only', answers: 'yolo' });
    await rig.play(write('a', 'x'), shell('echo x > b'), say('## Plan\n1. Do it'));
    const offered = rig.server.requests[0].tools.map((tool) => tool.function.name);
    assert.deepEqual(
      offered.filter((name) => /edit|write|execute|move|delete|rename|job/.test(name)),
      [],
    );
    assert.deepEqual(rig.project.snapshot(), {});
    assert.equal(rig.events('end')[0].offersPlan, true);
  });

  it('lifts no denial for --yolo, which also refuses a computed name', async () => {
    const rig = await startRig({ 'keep/a': '' }, { answers: 'yolo' });
    await rig.play(shell('rm -r -f keep'), shell('$X keep'), shell('mkdir fine'));
    assert.deepEqual(
      rig.events('decision').map(({ allowed, by }) => [allowed, by]),
      [
        [false, 'policy'],
        [false, 'policy'],
        [true, 'yolo'],
      ],
    );
    assert.ok(rig.project.has('keep/a'));
  });

  it('remembers "always allow" for the chat, across a restart', async () => {
    const rig = await startRig();
    rig.onApprove = ({ allowRules: rules }) => ({
      approved: true,
      always: { rules, scope: 'chat' },
    });
    await rig.play(shell('git init'));
    rig.reopen();
    await rig.play(shell('git init -q'), shell('git add .'));
    assert.deepEqual(
      rig.approvals.map(({ allowRules }) => allowRules),
      [['git init'], ['git add']],
    );
  });

  it('asks about files that grant power, even when edits are auto-accepted', async () => {
    const rig = await startRig();
    rig.chat.emit({ type: 'grant', edits: true });
    const powerful = ['.vscode/settings.json', '.vscode/tasks.json', '.mcp.json', '.redlineignore'];
    await rig.play(edit('plain', '', 'x'), ...powerful.map((path) => write(path, '{}')));
    assert.deepEqual(
      rig.reviews.map(({ files }) => files[0].path),
      powerful,
    );
  });
});
