import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { EditorWorkspace } from '../../src/vscode/host/editor-workspace';
import { useRigs } from '../support/rig';
import { Scratch } from '../support/scratch';
import { call, edit, read, write } from '../support/scripted-server';
import { folderOf } from './editor-rig';
import { registerMemoryFs } from './memory-fs';

describe('the extension host', () => {
  const startRig = useRigs();

  it('does not activate at start-up, and then has every command that it declares', async () => {
    const extension = vscode.extensions.getExtension('redline.redline-agent');
    assert.equal(extension.isActive, false);
    await extension.activate();
    const registered = await vscode.commands.getCommands();
    const declared = extension.packageJSON.contributes.commands.map(({ command }) => command);
    assert.deepEqual(
      declared.filter((command) => !registered.includes(command)),
      [],
    );
  });

  it('works on a virtual file system, without commands', async () => {
    const { files, registration, folder } = registerMemoryFs('memory', {
      'src/a.txt': 'needle\n',
      'out/b.txt': 'needle\n',
      '.gitignore': 'out\n',
    });
    const rig = await startRig({}, { workspace: new EditorWorkspace([folder]) });
    const results = await rig.play(
      call('list_files', { pattern: '*.txt' }),
      call('search_files', { pattern: 'need+le' }),
      read('src/a.txt'),
      edit('src/a.txt', 'needle', 'pin'),
      write('src/c.txt', 'new\n'),
      read('../outside'),
    );
    registration.dispose();
    assert.deepEqual(results.slice(0, 2), ['src/a.txt', 'src/a.txt:1:needle']);
    assert.match(results[5], /outside the workspace/);
    assert.deepEqual(
      [String(files.get('/src/a.txt')), String(files.get('/src/c.txt'))],
      ['pin\n', 'new\n'],
    );
    assert.ok(
      !rig.server.requests[0].tools.some((tool) => tool.function.name === 'execute_command'),
    );
  });

  it('covers every root of a multi-root workspace', async () => {
    const [web, api] = [new Scratch({ 'a.txt': 'needle\n' }), new Scratch({ 'b.txt': 'needle\n' })];
    const rig = await startRig(web, {
      workspace: new EditorWorkspace([folderOf(web, 'web'), folderOf(api, 'api')]),
    });
    const [listed, found] = await rig.play(
      call('list_files'),
      call('search_files', { pattern: 'needle' }),
      read('api/b.txt'),
      edit(api.path('b.txt'), 'needle', 'pin'),
    );
    assert.deepEqual(listed.split('\n').sort(), ['api/b.txt', 'web/a.txt']);
    assert.equal(found, 'api/b.txt:1:needle\nweb/a.txt:1:needle');
    assert.equal(api.text('b.txt'), 'pin\n');
  });
});
