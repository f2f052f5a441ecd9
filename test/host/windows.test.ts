import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { Chat } from '../../src/chat/chat';
import { stateOf } from '../../src/chat/state-of';
import { Models } from '../../src/vscode/host/models';
import { OpenFolders } from '../../src/vscode/open-folders';
import { until } from '../support/scratch';
import { refuse, ScriptedServer, say, together, write } from '../support/scripted-server';

const STEPS = 60;

function seeded(seed) {
  let state = seed;
  return (count) => {
    state = (state * 48271) % 2147483647;
    return state % count;
  };
}

function memory() {
  const values = new Map();
  return { get: (key) => values.get(key), update: async (key, value) => values.set(key, value) };
}

/** One window's chats and tasks. Locks belong to open files, so two in one process exclude each other. */
class EditorWindow {
  context = { workspaceState: memory(), globalState: memory(), secrets: memory() };
  typed = '';

  async start(id) {
    this.folders = new OpenFolders(this.context, new Models(this.context));
    await this.folders.update();
    this.open = await this.folders.chats.get(id);
    const { chat, session } = this.open;
    // The editor does this once no other window holds the chat.
    if (chat.ledger.waitingFor && !chat.isHeldElsewhere) session.resume();
    return this;
  }

  close() {
    return this.folders.leave(this.folders.hosts);
  }
}

const textsIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !entry.name.endsWith('.tmp'))
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'utf8'))
    .join('\n');

describe('two windows on one chat', () => {
  const configure = async (values) => {
    for (const [name, value] of Object.entries(values))
      await vscode.workspace.getConfiguration('redline').update(name, value, true);
  };
  let server;
  before(async () => {
    server = await new ScriptedServer().start();
    await configure({ baseUrl: server.url, model: 'scripted' });
  });
  after(async () => {
    await configure({ baseUrl: undefined, model: undefined });
    await server.stop();
    assert.deepEqual(server.violations, []);
  });

  for (const seed of [11, 2027, 90210]) {
    it(`lose nothing, and show the log's state, in story ${seed}`, async () => {
      const [pick, pickReply] = [seeded(seed), seeded(seed + 1)];
      const root = vscode.workspace.workspaceFolders[0].uri.fsPath;
      let [count, silent] = [0, 0];
      const word = (kind) => `${kind}-${seed}-${++count}.`;
      const newFile = () => write(`s${seed}/${word('file')}txt`, 'proposed\n');
      const beSilent = (_, response) => {
        silent++;
        response.on('close', () => silent--);
      };
      const edits = () => together(newFile(), newFile());
      server.fallback = () =>
        [edits, edits, edits, say('Done.'), refuse(400, 'No.'), beSilent][pickReply(6)];

      const first = await new EditorWindow().start();
      const { id, folder } = first.open.chat;
      first.open.chat.emit({ type: 'title', title: 'Story' });
      const windows = [first, await new EditorWindow().start(id)];
      const [sent, rewrites, leftOut, story] = [[], new Map(), [], []];
      const someFile = ({ review }) => review?.files[pick(review.files.length)];
      const refused = (error) => assert.match(error.message, /another window|still working/);

      const ACTIONS = {
        send(window) {
          const text = word('sent');
          sent.push(text);
          window.open.send(text).catch((error) => {
            refused(error);
            sent.splice(sent.indexOf(text), 1);
          });
        },
        type(window) {
          window.typed = word('typed');
          window.open.unsent.type(
            'message',
            `${window.open.unsent.fields.message ?? ''} ${window.typed}`,
          );
        },
        reason({ open }) {
          const field = `reason ${open.review?.review.key}`;
          if (!open.review) return;
          sent.push(word('reason'));
          open.unsent.type(field, `${open.unsent.fields[field] ?? ''} ${sent.at(-1)}`);
        },
        untick({ open }) {
          const file = someFile(open);
          open.review?.review.decide('rejected', { path: file.path });
          if (file) leftOut.push(file.path);
        },
        rewrite({ open }) {
          const file = someFile(open);
          if (!file || leftOut.includes(file.path)) return;
          rewrites.set(file.path, word('rewrite'));
          open.review.review.rewrite(file.path, `${rewrites.get(file.path)}\n`);
        },
        accept: ({ open }) => open.review?.finish(true),
        reject: ({ open }) => open.review?.finish(false),
        stop: ({ open }) => open.session.stop(),
        retry({ open }) {
          if (/failed|stopped|interrupted/.test(open.state)) open.session.resume().catch(refused);
        },
        async reload(window) {
          await window.close();
          await window.start(id);
        },
      };
      const names = [...Object.keys(ACTIONS), 'send', 'send', 'rewrite'];
      const isAtRest = ({ open }) =>
        !Object.keys(open.unsent.fields).some((name) => name.startsWith('aside')) &&
        (open.state !== 'working' || silent > 0) &&
        (open.state !== 'waiting' || open.review);

      for (let step = 0; step < STEPS; step++) {
        const [name, window] = [names[pick(names.length)], windows[pick(4) === 0 ? 1 : 0]];
        story.push(`${name} in ${windows.indexOf(window)}`);
        await ACTIONS[name](window);
        const findFaults = async () => {
          if (!windows.every(isAtRest)) return 'still at work';
          for (const { folders, open } of windows)
            await Promise.all([folders.lookElsewhere(), open.unsent.flush()]);
          const written = (path) =>
            existsSync(join(root, path)) ? readFileSync(join(root, path), 'utf8') : '';
          const kept = textsIn(folder) + [...rewrites.keys()].map(written).join();
          const logged = stateOf(Chat.open(folder), false);
          const shown = windows.map(({ open }) =>
            open.session.activity.isRunning ? 'elsewhere' : open.state,
          );
          const unsent = existsSync(join(folder, 'unsent.json'))
            ? readFileSync(join(folder, 'unsent.json'), 'utf8')
            : '';
          const review = windows.find(({ open }) => open.review)?.open.review.review;
          return [
            ...[...sent, ...rewrites.values()].filter((text) => !kept.includes(text)),
            ...windows.map(({ typed }) => typed).filter((text) => !unsent.includes(text)),
            ...leftOut.filter(
              (path) => written(path) || review?.file(path)?.decisions.includes('pending'),
            ),
            ...[...rewrites].filter(
              ([path, text]) => review?.file(path) && !review.file(path).after[0].includes(text),
            ),
            ...shown.filter((state) => state !== logged),
          ].join();
        };
        let faults;
        await until(async () => {
          // A file of the chat may go while its folder is read.
          faults = await findFaults().catch((error) =>
            error.code === 'ENOENT' ? error.message : Promise.reject(error),
          );
          return !faults;
        }, 15_000).catch(() => assert.fail(`${faults}, after: ${story.join(', ')}`));
      }

      // Whatever was sent reaches the agent in the end.
      for (const { open } of windows) await open.session.stop();
      server.fallback = say('Done.');
      await first.open.send('Last');
      const heard = JSON.stringify(server.requests.at(-1).messages);
      assert.deepEqual(
        sent.filter((text) => text.startsWith('sent') && !heard.includes(text)),
        [],
      );
      for (const window of windows) await window.close();
    }).timeout(120_000);
  }
});
