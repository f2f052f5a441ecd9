import assert from 'node:assert/strict';
import { contributes } from '../../package.json';
import { createProgram } from '../../src/cli/program';
import released from '../fixtures/v1/surface.json';

const missing = (wanted, found) => wanted.filter((name) => !found.includes(name));

describe('what the first release offered', () => {
  it('is all there in the CLI', () => {
    const program = createProgram(() => {});
    for (const [name, flags] of Object.entries(released.flags)) {
      const command = name ? program.commands.find((one) => one.name() === name) : program;
      assert.deepEqual(missing(flags, command.helpInformation().match(/--[\w-]+/g)), [], name);
    }
  });

  it('is all there in the editor', () => {
    const commands = contributes.commands.map(({ command }) => command);
    assert.deepEqual(missing(released.commands, commands), []);
    const sections = [contributes.configuration].flat();
    const settings = Object.assign({}, ...sections.map(({ properties }) => properties));
    for (const [name, choices] of Object.entries(released.settings)) {
      assert.deepEqual(missing(choices, settings[name].enum ?? choices), [], name);
    }
  });
});

describe("a key outside Redline's own editors", () => {
  // These are the places where the editor's defaults use the same key, or the start of its chord.
  const TAKEN = [
    [/\+k /, ['terminalFocus', 'workbench.panel.repl.view']],
    [
      /f5$/,
      ['editorFocus', 'notebookEditorFocused', 'textCompareEditorVisible', 'multiDiffEditor'],
    ],
  ];
  it('is off wherever the editor has a use for it', () => {
    for (const { key, when } of contributes.keybindings) {
      for (const place of when.split(' || ').filter((one) => !/^editorTextFocus/.test(one))) {
        const [, taken] = TAKEN.find(([pattern]) => pattern.test(key));
        assert.deepEqual(missing(taken, place.match(/(?<=!|!= )[\w.]+/g)), [], key);
      }
    }
  });
});
