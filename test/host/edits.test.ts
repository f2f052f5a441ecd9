import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { mentionNamed, mentionSources } from '../../src/host/mentions';
import { EditorWorkspace } from '../../src/vscode/host/editor-workspace';
import { testEditCases } from '../support/edit-cases';
import { Scratch, until } from '../support/scratch';
import { call, edit, read } from '../support/scripted-server';
import { folderOf, show, type, useEditorRigs } from './editor-rig';

describe('edits through the editor', () => {
  const startRig = useEditorRigs();

  describe('to a closed file:', () => testEditCases(startRig));
  describe('to an open file:', () => testEditCases(startRig, show));

  it('reads, searches and edits an unsaved buffer, and leaves saving to the user', async () => {
    const rig = await startRig({ a: 'one\r\ntwo\nthree\r\n' });
    const editor = await show(rig, 'a');
    await type(editor, 0, 'typed\n');
    const results = await rig.play(
      read('a'),
      call('search_files', { pattern: 'typed' }),
      edit('a', 'three', '3'),
      call('delete_file', { path: 'a' }),
    );
    assert.deepEqual(results.slice(0, 2), ['1\ttyped\n2\tone\n3\ttwo\n4\tthree', 'a:1:typed']);
    assert.match(results[2], /has unsaved changes/);
    assert.match(results[3], /Save or close it first/);
    assert.equal(editor.document.getText(), 'typed\r\none\r\ntwo\r\n3\r\n');
    assert.equal(rig.project.text('a'), 'one\r\ntwo\nthree\r\n');
  });

  it('finds a mentioned file in a second root', async () => {
    const folders = [new Scratch({ a: '' }), new Scratch({ b: '' })].map((one, n) =>
      folderOf(one, `r${n}`),
    );
    const rig = await startRig({}, () => ({ workspace: new EditorWorkspace(folders) }));
    const sources = await mentionSources(rig.host);
    const found = await Promise.all(['a', 'b:1', 'c'].map((name) => mentionNamed(sources, name)));
    assert.deepEqual(
      found.map((mention) => mention?.path),
      ['r0/a', 'r1/b', undefined],
    );
  });

  it('keeps what is typed while the edit is pending', async () => {
    const rig = await startRig({ a: 'one\r\ntwo\nthree\r\n' });
    const editor = await show(rig, 'a');
    rig.onReview = async (review) => {
      await type(editor, 0, 'typed\n');
      review.decideRest('accepted');
    };
    await rig.play(read('a'), edit('a', 'two', '2'));
    assert.equal(editor.document.getText(), 'typed\r\none\r\n2\r\nthree\r\n');
  });

  it('runs no formatter, and honours files.encoding', async () => {
    const configure = async (values) => {
      for (const [name, value] of Object.entries(values))
        await vscode.workspace.getConfiguration().update(name, value, true);
    };
    await configure({
      'files.trimTrailingWhitespace': true,
      'files.insertFinalNewline': true,
      'files.encoding': 'gbk',
    });
    try {
      const rig = await startRig({ a: Buffer.from('d6d020200a78', 'hex') });
      const { document } = await show(rig, 'a');
      await rig.play(read('a'), edit('a', 'x', '中'));
      await until(() => document.getText() === '中  \n中');
      assert.equal(rig.project.bytes('a').toString('hex'), 'd6d020200ad6d0');
    } finally {
      await configure({
        'files.trimTrailingWhitespace': undefined,
        'files.insertFinalNewline': undefined,
        'files.encoding': undefined,
      });
    }
  });
});
