import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { EditorLanguage } from '../../src/vscode/host/language';
import { until } from '../support/scratch';
import { call, edit, read } from '../support/scripted-server';
import { show, useEditorRigs } from './editor-rig';

const FILES = {
  'tsconfig.json': '{"compilerOptions":{"strict":true,"types":[],"lib":["es5"]}}',
  'price.ts':
    '\ufeffexport function total(cents: number): number {\r\n  return cents;\n}\r\nexport const old: string = 1;\r\n',
  'cart.ts': "import { total } from './price';\nexport const cart = total(1);\n",
  'bill.ts': "import { total } from './price';\nexport const bill = total(2);\n",
  'other.ts': 'export function other(total: number) {\n  return total;\n}\n',
};

describe("with the editor's TypeScript server", () => {
  const rigs = useEditorRigs();
  const startRig = () =>
    rigs(FILES, (workspace) => ({ host: { language: new EditorLanguage(workspace) } }));

  it('finds references and a definition, and leaves out a namesake', async () => {
    const rig = await startRig();
    const [references, definition] = await rig.play(
      call('code', { action: 'references', symbol: 'total' }),
      call('code', { action: 'definition', symbol: 'total', path: 'cart.ts', line: 2 }),
    );
    assert.deepEqual(references.match(/^\w+\.ts:\d/gm).sort(), [
      'bill.ts:1',
      'bill.ts:2',
      'cart.ts:1',
      'cart.ts:2',
      'price.ts:1',
    ]);
    assert.match(definition, /^price.ts:1-3 function\n1\texport function total/);
  });

  it('renames across three files as one reviewed change, and keeps their bytes', async () => {
    const rig = await startRig();
    await rig.play(call('rename_symbol', { symbol: 'total', new_name: 'sum' }));
    assert.deepEqual(
      rig.reviews.map(({ files }) => files.length),
      [3],
    );
    for (const [path, text] of Object.entries(FILES)) {
      assert.equal(
        rig.project.text(path),
        path === 'other.ts' ? text : text.replaceAll('total', 'sum'),
      );
    }
  });

  it('feeds back a new type error but not an old one, and never calls silence clean', async () => {
    const rig = await startRig();
    const { document } = await show(rig, 'price.ts');
    await until(() => vscode.languages.getDiagnostics(document.uri).length > 0, 50_000);
    const results = await rig.play(
      read('price.ts'),
      edit('price.ts', 'return cents', 'return +cents'),
      edit('price.ts', 'return +cents', 'return "x"'),
    );
    assert.match(results[1], /Not checked/);
    assert.match(
      results[2],
      /New errors:\nprice.ts:2: Type 'string' is not assignable to type 'number'.$/,
    );
  });
});
