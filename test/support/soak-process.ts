import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ChatStore } from '../../src/chat/store';
import { Unsent } from '../../src/chat/unsent';
import { waitingCalls } from '../../src/chat/waiting';
import { nodeHost } from '../../src/library/node-host';
import { Session } from '../../src/session/session';

import { Questions } from '../../src/vscode/host/questions';

// One window of the two-process soak: real sessions, with the editor's way of asking.
const [root, home, baseUrl] = process.argv.slice(2);
const base = nodeHost({ root, home, baseUrl, model: 'gpt-5', contextWindow: 400_000 });
const store = new ChatStore(home, base.workspace.roots);
const chats = new Map();
let fuse = -1;

function burn(lastAct = () => {}) {
  if (fuse-- !== 0) return;
  lastAct();
  process.kill(process.pid, 'SIGKILL');
}

// A signal from outside would seldom land within a write, so the fuse also burns there.
const write = base.workspace.write.bind(base.workspace);
base.workspace.write = async (change) => {
  const { bytes } = change.next;
  burn();
  burn(() => writeFileSync(join(root, change.path), ''));
  burn(() => writeFileSync(join(root, change.path), bytes.subarray(0, bytes.length / 2)));
  await write(change);
  burn();
};

async function open(id, reviewMode) {
  const chat = await store.load(id);
  const unsent = await new Unsent(chat.folder).load();
  const questions = new Questions({ chat, unsent, onChange() {} });
  const settings = () => ({ ...base.settings(), reviewMode, answers: 'person' });
  const session = new Session({ ...base, settings, approver: questions }, chat);
  const opened = { chat, unsent, questions, session, turn: undefined };
  chat.onEvent.add(() => burn());
  chats.set(id, opened);
  if (waitingCalls(chat).length > 0) await play(opened, session.resume());
  return opened;
}

/** Until the turn ends, or asks. */
async function play(opened, turn = opened.turn) {
  const { questions } = opened;
  opened.turn = turn;
  let unsubscribe;
  const asks = new Promise((resolve) => {
    unsubscribe = questions.changed.add(() => questions.edit && resolve());
  });
  const ending = await Promise.race([turn, asks]).finally(unsubscribe);
  if (ending && ending.outcome !== 'finished') throw new Error(JSON.stringify(ending));
}

const reviewOf = ({ questions, session }) => questions.edit?.review ?? session.draft.review;

const hunksOf = (opened) =>
  (reviewOf(opened)?.files ?? []).flatMap((file) =>
    file.view().hunks.map(({ added }, hunk) => ({
      path: file.path,
      hunk,
      value: added.join().match(/<\d+>/g)?.join(),
      isRejected: file.decisions[hunk] === 'rejected',
    })),
  );

const ACTIONS = {
  look: () => {},
  send: (opened, text) => play(opened, opened.session.send({ text, attachments: [] })),
  tick(opened, value, decision) {
    const { path, hunk } = hunksOf(opened).find((shown) => shown.value === value);
    reviewOf(opened).decide(decision, { path, hunk });
  },
  async type({ unsent }, text) {
    unsent.type('message', text);
    await unsent.flush();
  },
  async finish(opened, accept) {
    if (opened.questions.edit) {
      opened.questions.edit.finish(accept);
      return play(opened);
    }
    opened.session.draft.review.conclude(accept);
    await opened.session.draftWork.settle();
  },
};

async function act({ id, reviewMode, action, args = [], burnsAfter = -1 }) {
  fuse = burnsAfter;
  const opened = chats.get(id) ?? (await open(id, reviewMode));
  if (action === 'look' && !opened.session.activity.isRunning) {
    opened.chat.catchUp();
    await opened.session.refresh();
  }
  await ACTIONS[action](opened, ...args);
  fuse = -1;
  return { hunks: hunksOf(opened), unsent: opened.unsent.fields.message };
}

async function leave() {
  for (const { session } of chats.values()) session.keepWaiting();
  await Promise.all([...chats.values()].map(({ session }) => session.close()));
  process.exit();
}

process.on('disconnect', () => process.exit());
process.on('message', async (request) => {
  if (request === 'leave') return leave();
  process.send(await act(request).catch((error) => ({ error: error.stack })));
});
