import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { repository, run, runNode, which } from './lib/system.mjs';

// For a global install from git, npm runs this without having installed the build's packages.
if (!existsSync(join(repository, 'node_modules', 'esbuild'))) {
  const { npm_config_global: isGlobal, npm_config_install_links: copies } = process.env;
  // It would then succeed, and leave a link to a temporary folder that is gone.
  if (isGlobal === 'true' && copies !== 'true') {
    console.error('To install Redline globally from git, add --install-links to the command.');
    process.exit(1);
  }
  await run(which('npm'), ['ci', '--global=false', '--include=dev', '--ignore-scripts']);
}
await runNode(['esbuild.mjs']);
