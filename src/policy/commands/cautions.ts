import type { CommandRule } from './rule';

/** Matches a command that runs a package's script, or a build tool's goal, with this name. */
function task(name: string): RegExp {
  const script = '(npm|pnpm|yarn|bun) (workspace \\S+ )?(run |run-script )?';
  return new RegExp(
    `^(${script}|(make|just|mvnw?|gradlew?) (\\S+ )*)${name}([:-]\\S+|[A-Z]\\w*)?( |$)`,
  );
}

/** Commands that a broad prefix, such as `npm` or `git`, does not cover. */
export const CAUTIONS: CommandRule[] = [
  {
    name: 'publish',
    level: 'careful',
    reachesOut: true,
    reason: 'It publishes something.',
    patterns: [
      {
        line: /^(cargo|poetry|uv|flit|vsce|ovsx|lerna|dotnet|yarn npm) publish( |$)|^gradlew? (\S+ )*\S*\bpublish/,
      },
      {
        line: task('(un)?publish'),
      },
      {
        line: /^(git|docker|podman|gem|nuget|helm) push( |$)|^twine upload|^gh (release|pr|repo) (create|merge|delete)/,
      },
      { line: task('release') },
    ],
    matches: [
      'npm publish',
      'npm --workspace a publish',
      'cargo publish',
      'git push',
      'twine upload dist',
      'npm run release',
      'gh pr merge 1',
    ],
    spares: ['npm test', 'npm pack', 'git status', 'cargo build --release', 'grep publish x'],
  },
  {
    name: 'deploy',
    level: 'careful',
    reachesOut: true,
    reason: 'It deploys, or changes infrastructure.',
    patterns: [
      {
        line: task('deploy'),
      },
      {
        line: /^(firebase|fly(ctl)?|netlify|wrangler|serverless|cdk|sam|gcloud|aws|az) (\S+ ){0,3}deploy( |$)/,
      },
      {
        line: /^(terraform|tofu|pulumi) (apply|destroy|up)|^(kubectl|helm) (apply|delete|scale|rollout|install|upgrade|uninstall)( |$)/,
      },
      { line: /^(vercel|ansible-playbook|((ba)?sh (\S*\/)?)?deploy(\.\w+)?)( |$)/ },
    ],
    matches: [
      'npm run deploy',
      'make deploy',
      'terraform apply',
      'kubectl -n prod delete pod x',
      './scripts/deploy.sh',
      'bash deploy.sh',
    ],
    spares: ['terraform plan', 'kubectl get pods', 'cat deploy.sh', 'make test'],
  },
  {
    name: 'migrate',
    level: 'careful',
    reachesOut: true,
    reason: 'It changes a database.',
    patterns: [
      {
        line: task('(db:)?(migrate|migration:run)'),
      },
      {
        line: /^(prisma|knex|sequelize|typeorm|drizzle-kit|rails|rake|mix|flyway|sqlx|diesel|django-admin) (?!test )(\S+ ){0,3}((db|ecto)[:.])?(migrate|migration:run)(:\S+)?( |$)/,
      },
      {
        line: /^((python[\d.]*|php) \S*)?(manage\.py|artisan) (migrate|flush)|^alembic (up|down)grade|^(prisma db|drizzle-kit) push|^(rails|rake) db:(drop|reset)|^dropdb( |$)/,
      },
    ],
    matches: [
      'npm run db:migrate',
      'prisma migrate deploy',
      'python manage.py migrate',
      'alembic upgrade head',
      'rails db:migrate',
    ],
    spares: ['python manage.py test', 'prisma generate', 'ls migrations', 'alembic history'],
  },
  {
    name: 'global-change',
    level: 'careful',
    reachesOut: true,
    reason: 'It changes something outside the project.',
    patterns: [
      {
        line: /^(npm|pnpm|bun) (i|install|add|uninstall|remove|update)( |$)/,
        flags: [['-g', '--global']],
      },
      { line: /^git config (?!get )\S+ \S/, flags: [['--global']] },
      { line: /^pip3? install( |$)/, flags: [['--user', '--break-system-packages']] },
      { line: /^(yarn global|npm (link|config set)|(brew|pipx|cargo|go|gem) (un)?install)( |$)/ },
    ],
    matches: ['npm i -g x', 'git config --global a b', 'brew install x', 'pip install --user x'],
    spares: ['npm i x', 'git config a b', 'git config --global --list'],
  },
  {
    name: 'bulk-delete',
    level: 'careful',
    reason: 'It deletes many files.',
    patterns: [
      { line: /^rm( |$)/, flags: [['-r', '-R', '--recursive']] },
      { line: /^find( |$)/, flags: [['-delete']] },
    ],
    matches: ['rm -r x', 'find . -name x -delete'],
    spares: ['rm x', 'find . -depth -name x'],
  },
  {
    name: 'download',
    level: 'online',
    reachesOut: true,
    reason: 'It downloads.',
    patterns: [
      // Loopback addresses are exempt, since the agent's dev server runs on the sandbox's own.
      { line: /^(curl|wget)(?!.* (https?:\/\/)?(localhost|127\.0\.0\.1|\[::1\])([:/ ]|$))( |$)/ },
      { line: /^(ssh|scp|sftp|iwr|invoke-webrequest|invoke-restmethod)( |$)/ },
      {
        line: /^(npm|pnpm|yarn|bun) (i|ci|install|add|update|upgrade|dlx)( |$)|^yarn$/,
        unless: ['--offline', '--version'],
      },
      {
        line: /^(pip3?|uv pip|poetry|pipenv|conda|bundle|composer) (install|download|add|update)( |$)/,
        unless: ['--no-index'],
      },
      {
        line: /^(git (clone|fetch|pull)|uv (sync|add)|cargo (fetch|add|update)|go (get|mod download)|docker pull)( |$)/,
      },
    ],
    matches: ['curl example.com', 'npm ci', 'pip install x', 'git clone x', 'yarn'],
    spares: [
      'curl -s localhost:3000/a',
      'npm test',
      'npm install --offline',
      'pip list',
      'git log',
      'yarn test',
    ],
  },
];
