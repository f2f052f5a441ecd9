import { chmod, cp } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { main, repository, runNode, step } from './lib/system.mjs';

await main(async () => {
  step('Building redline.vsix');
  await runNode(['esbuild.mjs']);

  // The VSIX carries this platform's ripgrep. On any other, search walks the files.
  const { rgPath } = await import('@vscode/ripgrep');
  const folder = join(repository, 'dist', 'bin', `${process.platform}-${process.arch}`);
  const ripgrep = join(folder, basename(rgPath));
  await cp(rgPath, ripgrep);
  await chmod(ripgrep, 0o755);

  const { createVSIX } = await import('@vscode/vsce');
  await createVSIX({
    cwd: repository,
    packagePath: join(repository, 'redline.vsix'),
    target: process.argv[2],
    dependencies: false,
    allowMissingRepository: true,
    rewriteRelativeLinks: false,
  });
});
