import assert from 'node:assert/strict';
import fc from 'fast-check';
import { estimateTokens } from '../../src/chat/history';
import { adaptSchema } from '../../src/mcp/schema';
import { SEEDED } from '../support/generators';
import { offered, ownConfig, startPlainServer, useStopping } from '../support/mcp';
import { useRigs } from '../support/rig';
import { call, refuse, say } from '../support/scripted-server';

const many = (count) =>
  Array.from({ length: count }, (_, index) => ({
    name: `tool_${index}`,
    description: `Does thing ${index}.`,
  }));
const notices = (rig) => rig.events('notice').map(({ text }) => text);

describe('MCP tools', () => {
  const startRig = useRigs();
  const started = useStopping();
  const rigWith = async (server, options = {}) => {
    const { url } = await started(startPlainServer(server));
    return startRig({}, { mcpConfig: ownConfig({ s: { url } }), serverWaitMs: 60_000, ...options });
  };
  /** A provider that refuses every request with this tool. */
  const refusing = (name, message) => (request, response) => {
    const index = request.tools.findIndex((tool) => tool.function.name === name);
    return index < 0 ? say('Done.') : refuse(400, message(index))(request, response);
  };

  it('are found by search when there are 200, and add under 500 tokens till then', async () => {
    const tools = [...many(199), { name: 'createIssue', description: 'Files a ticket.' }];
    const [bare, rig] = [
      await startRig(),
      await rigWith({ tools, instructions: 'MARK '.repeat(400) }),
    ];
    await bare.play();
    const results = await rig.play(
      call('find_tools', { query: 'create issues' }),
      call('s__createIssue'),
      call('s__tool_7'),
    );
    const size = ({ server }) => estimateTokens(JSON.stringify(server.requests[0]));
    assert.ok(size(rig) - size(bare) <= 500);
    assert.deepEqual(results, [
      'Loaded:\ns__createIssue: Files a ticket.',
      'createIssue {}',
      'tool_7 {}',
    ]);
    assert.match(rig.server.requests.at(-1).messages[0].content, /MARK/);
    rig.reopen();
    await rig.play();
    assert.deepEqual(offered(rig), ['s__createIssue']);
  });

  it('are also found by search when a few fill a small window', async () => {
    const tools = many(4).map((tool) => ({ ...tool, description: 'long '.repeat(200) }));
    const rig = await rigWith({ tools }, { contextWindow: 8000 });
    await rig.play();
    assert.deepEqual(offered(rig), []);
  });

  for (const [how, message] of [
    ['by its name', () => "Invalid schema for function 's__tool_1': bad."],
    ['by its place', (index) => `tools.${index}.custom.input_schema: JSON schema is invalid.`],
  ]) {
    it(`lose only the one that a provider refuses ${how}`, async () => {
      const rig = await rigWith({ tools: many(12) });
      rig.server.fallback = refusing('s__tool_1', message);
      await rig.play();
      assert.deepEqual([offered(rig).length, offered(rig).includes('s__tool_1')], [11, false]);
      assert.match(notices(rig).join(), /^The tool s__tool_1 is left out/);
    });
  }

  it('are loaded on demand once a provider refuses them without saying which', async () => {
    const rig = await rigWith({ tools: many(3) });
    const picky = refusing('s__tool_1', () => 'Request contains an invalid argument.');
    rig.server.fallback = picky;
    await rig.play(
      picky,
      call('find_tools', { query: 's__tool_2' }),
      call('find_tools', { query: 's__tool_1' }),
    );
    assert.deepEqual(offered(rig), ['s__tool_2']);
    assert.match(notices(rig).join('\n'), /on demand.*\n.*s__tool_1 is left out/);
  });

  it('are not blamed once the provider has taken them', async () => {
    const rig = await rigWith({ tools: many(3) });
    rig.server.script(call('s__tool_0'), refuse(400, 'Something else is wrong.'));
    assert.equal((await rig.send('Go')).outcome, 'failed');
    assert.deepEqual(notices(rig), []);
  });

  it('get a null only where it means something, and their request again after a 404', async () => {
    const properties = { note: { type: 'string' }, owner: { type: ['string', 'null'] } };
    let isLost = true;
    const rig = await rigWith({
      tools: [{ name: 't', inputSchema: { type: 'object', properties } }],
      intercept({ body, json }) {
        if (!isLost || !body.includes('tools/call')) return false;
        isLost = false;
        return json({}, 404);
      },
    });
    assert.deepEqual(await rig.play(call('s__t', { note: null, owner: null })), [
      't {"owner":null}',
    ]);
  });

  it('are all offered though some have no proper schema', async () => {
    const rig = await rigWith({
      tools: [{ name: 'a' }, { name: 'b', inputSchema: {} }, { name: 'c', inputSchema: undefined }],
    });
    assert.deepEqual(await rig.play(call('s__c')), ['c {}']);
    assert.deepEqual(offered(rig), ['s__a', 's__b', 's__c']);
  });

  it('have their schemas adapted', () => {
    const given = {
      $schema: 'draft-04',
      type: 'object',
      definitions: {
        node: { type: 'object', properties: { next: { $ref: '#/definitions/node' } } },
      },
      properties: { id: { type: 'array', required: true }, tree: { $ref: '#/definitions/node' } },
      required: ['id', 'gone'],
      oneOf: [
        { properties: { kind: { const: 'a' } }, required: ['kind'] },
        { properties: { kind: { const: 'b' } } },
      ],
    };
    assert.deepEqual(adaptSchema(given), {
      type: 'object',
      properties: {
        kind: { anyOf: [{ const: 'a' }, { const: 'b' }] },
        id: { type: 'array', items: {} },
        tree: { type: 'object', properties: { next: { type: 'object' } } },
      },
      required: ['id'],
    });
  });

  it('have an object for parameters, whatever their schema is', () => {
    const key = fc.constantFrom(
      'type',
      'properties',
      'items',
      'anyOf',
      'allOf',
      'required',
      '$ref',
      'a',
    );
    const leaf = fc.constantFrom('array', 'object', '#', '#/properties/a', '#/a/a', null, true, 1);
    const { schema } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 4 },
        leaf,
        tie('schema'),
        fc.array(tie('value'), { maxLength: 2 }),
      ),
      schema: fc.dictionary(key, tie('value'), { maxKeys: 4 }),
    }));
    fc.assert(
      fc.property(schema, (given) => {
        const { type, properties, anyOf, allOf, $ref } = adaptSchema(given);
        assert.deepEqual(
          [type, typeof properties, anyOf ?? allOf ?? $ref],
          ['object', 'object', undefined],
        );
      }),
      SEEDED,
    );
  });
});
