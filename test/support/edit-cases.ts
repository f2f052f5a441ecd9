import assert from 'node:assert/strict';
import { chmodSync } from 'node:fs';
import iconv from 'iconv-lite';
import { isWindows } from './scratch';
import { edit, read } from './scripted-server';

const utf8 = (text) => Buffer.from(text);
const encodedAs = (encoding) => (text) => iconv.encode(text, encoding, { addBOM: false });

/** The thirteen ordinary cases that other agents were measured on. No `after` means a refusal. */
const CASES = {
  'CRLF file, LF old string': {
    before: 'a\r\nb\r\nc\r\n',
    old: 'a\nb',
    new: 'a\nx\nB',
    after: 'a\r\nx\r\nB\r\nc\r\n',
  },
  'mixed endings, one line': {
    before: 'a\r\nb\nc\r\n',
    old: 'a',
    new: 'A',
    after: 'A\r\nb\nc\r\n',
  },
  'mixed endings, two LF lines': {
    before: 'a\r\nb\nc\nd\r\n',
    old: 'b\nc',
    new: 'B\nC',
    after: 'a\r\nB\nC\nd\r\n',
  },
  'UTF-8 with a BOM': { before: '\ufeffa\nb\n', old: 'a', new: 'A', after: '\ufeffA\nb\n' },
  GBK: {
    as: encodedAs('gbk'),
    before: '# 这是一个中文注释，不要改动\nx = 1\n',
    old: 'x = 1',
    new: 'x = 2',
    after: '# 这是一个中文注释，不要改动\nx = 2\n',
  },
  'Windows-1251': {
    as: encodedAs('win1251'),
    before: '# Привет, мир\nx = 1\n',
    old: 'x = 1',
    new: 'x = 2',
    after: '# Привет, мир\nx = 2\n',
  },
  'UTF-16LE': {
    as: encodedAs('utf16le'),
    before: '\ufeffé\r\nx = 1\r\n',
    old: 'x = 1',
    new: 'x = 2',
    after: '\ufeffé\r\nx = 2\r\n',
  },
  'dollar sequences': {
    before: 'a\n',
    old: 'a',
    new: "$& $1 $$ $' &quot; \\n",
    after: "$& $1 $$ $' &quot; \\n\n",
  },
  'spaces given, file has tabs': {
    before: 'def f():\n\tif a:\n\t\tx()\n',
    old: '    if a:\n        x()',
    new: '    if a:\n        if b:\n            x()\n    y()',
    after: 'def f():\n\tif a:\n\t\tif b:\n\t\t\tx()\n\ty()\n',
  },
  'trailing space missing': {
    before: '“keep” —  \na = 1  \nb = 2\n',
    old: 'a = 1\nb = 2',
    new: 'a = 1\nb = 3',
    after: '“keep” —  \na = 1  \nb = 3\n',
  },
  ambiguous: { before: 'x\ny\nx\n', old: 'x', new: 'z' },
  'executable bit': {
    before: '#!/bin/sh\necho a\n',
    old: 'echo a',
    new: 'echo b',
    after: '#!/bin/sh\necho b\n',
    mode: 0o755,
  },
  'no final newline': { before: 'a\nb', old: 'a', new: 'A', after: 'A\nb' },
};

export function testEditCases(startRig, prepare = async (_rig, _path) => {}) {
  for (const [name, { as = utf8, before, after, mode = 0o644, ...strings }] of Object.entries(
    CASES,
  )) {
    it(name, async () => {
      const rig = await startRig({ 'file.txt': as(before) });
      chmodSync(rig.project.path('file.txt'), mode);
      await prepare(rig, 'file.txt');
      await rig.play(read('file.txt'), edit('file.txt', strings.old, strings.new));
      assert.equal(rig.lastResult.status, after ? 'ok' : 'failed', rig.lastResult.text);
      assert.deepEqual(rig.project.bytes('file.txt'), as(after ?? before));
      if (!isWindows) assert.equal(rig.project.mode('file.txt'), mode);
    });
  }
}
