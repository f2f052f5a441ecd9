import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { connect } from 'node:net';
import { proxyFromEnvironment } from '../../src/model/proxy';
import { startCli } from '../support/cli';
import { useEnvironment } from '../support/sandbox';
import { Scratch } from '../support/scratch';
import { ScriptedServer } from '../support/scripted-server';

const PASSWORD = 'p@ss';
const NO_VARIABLES = Object.fromEntries(
  ['http', 'https', 'all', 'no'].flatMap((name) => [
    [`${name}_proxy`, ''],
    [`${name}_proxy`.toUpperCase(), ''],
  ]),
);

/** A proxy with a password, which takes every host to one port of loopback. */
async function startProxy(port) {
  const isLetIn = ({ headers }) =>
    headers['proxy-authorization'] === `Basic ${btoa(`me:${PASSWORD}`)}`;
  const proxy = createServer((incoming, outgoing) => {
    if (!isLetIn(incoming)) return outgoing.writeHead(407).end();
    const relay = (answer) => answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
    const { method, headers, url: path } = incoming;
    incoming.pipe(request({ host: '127.0.0.1', port, method, headers, path }, relay));
  }).on('connect', (incoming, socket) => {
    socket.on('error', () => {});
    if (!isLetIn(incoming)) return socket.end('HTTP/1.1 407 No\r\ncontent-length: 0\r\n\r\n');
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(connect(port, '127.0.0.1').on('error', () => {})).pipe(socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  return proxy;
}

describe("the CLI's proxy", () => {
  const folder = new Scratch();
  const running = [];
  before(() => {
    const subject = '-subj /CN=model.test -addext subjectAltName=DNS:model.test';
    const args = `req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -days 2 ${subject}`;
    execFileSync('openssl', args.split(' '), { cwd: folder.dir, stdio: 'ignore' });
  });
  afterEach(() => Promise.all(running.splice(0).map((stop) => stop())));

  async function runThrough(scheme, { password = PASSWORD, env = {}, flags = [] } = {}) {
    const tls = (handle) =>
      createTlsServer({ key: folder.text('key'), cert: folder.text('cert') }, handle);
    const server = await new ScriptedServer(scheme === 'https' ? tls : undefined).start();
    const proxy = await startProxy(new URL(server.url).port);
    running.push(
      () => server.stop(),
      () => proxy.close().closeAllConnections(),
    );
    const address = `me:${encodeURIComponent(password)}@127.0.0.1:${proxy.address().port}`;
    const args = [
      'run',
      'Go',
      '--root',
      new Scratch().dir,
      '--base-url',
      `${scheme}://model.test/v1`,
      '--model',
      'scripted',
    ];
    const variables = {
      ...NO_VARIABLES,
      [`${scheme.toUpperCase()}_PROXY`]: address,
      NODE_EXTRA_CA_CERTS: folder.path('cert'),
    };
    return startCli([...args, ...flags], { env: { ...variables, ...env } }).done;
  }

  it('forwards HTTP and tunnels HTTPS, with a password', async () => {
    for (const run of [
      await runThrough('http'),
      await runThrough('https', { flags: ['--api', 'messages'] }),
    ]) {
      assert.deepEqual([run.status, run.stdout.trim()], [0, 'Done.'], run.stderr);
    }
  });

  it('is named when it refuses, without its password', async () => {
    const { status, stderr } = await runThrough('https', { password: 'not-the-password' });
    assert.equal(status, 1);
    assert.match(stderr, /The proxy refused/);
    assert.doesNotMatch(stderr, /not-the-password/);
  });

  it('says what to do about an unknown certificate authority', async () => {
    assert.match(
      (await runThrough('https', { env: { NODE_EXTRA_CA_CERTS: '' } })).stderr,
      /self.signed.*NODE_EXTRA_CA_CERTS/,
    );
  });

  describe('by its variables', () => {
    useEnvironment(() => ({
      ...NO_VARIABLES,
      ALL_PROXY: 'socks5://p.test:1',
      NO_PROXY: 'corp.test',
    }));

    it('is passed by for loopback, and for what NO_PROXY names', () => {
      const urls = [
        'http://localhost:1/v1',
        'http://[::1]/v1',
        'https://corp.test/v1',
        'https://llm.corp.test/v1',
        'https://acorp.test/v1',
      ];
      assert.deepEqual(urls.map(proxyFromEnvironment), [
        undefined,
        undefined,
        undefined,
        undefined,
        'socks5://p.test:1',
      ]);
    });
  });
});
