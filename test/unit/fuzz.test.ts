import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { ZodError } from 'zod';
import { auditText } from '../../src/chat/audit';
import { activeEvents } from '../../src/chat/chat';
import { History } from '../../src/chat/history';
import { parseLog } from '../../src/chat/log';
import { chatMarkdown } from '../../src/chat/markdown';

import { chatCompletions } from '../../src/model/chat/request';
import { ChatStream } from '../../src/model/chat/stream';
import { ModelError } from '../../src/model/errors';
import { messages } from '../../src/model/messages/request';
import { MessageStream } from '../../src/model/messages/stream';
import { knownQuirks } from '../../src/model/quirks';
import { responses } from '../../src/model/responses/request';
import { findWrittenCalls } from '../../src/model/written/find';
import { packageRoot } from '../../src/util/assets';
import { SEEDED } from '../support/generators';
import { chat as chatRules } from '../support/providers/chat';
import { messages as messagesRules } from '../support/providers/messages';
import { responses as responsesRules } from '../support/providers/responses';

const config = { baseUrl: 'http://localhost/v1', model: 'm' };
const quirks = knownQuirks(config);
const connection = { config, quirks, provider: 'p' };

const argumentsJson = fc
  .dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 }), { maxKeys: 3 })
  .map((args) => JSON.stringify(args));
const pieces = (text, size) => text.match(new RegExp(`[^]{1,${size}}`, 'g')) ?? [];

describe('fuzzing stream assembly', () => {
  it('gives the same reply however it is cut into chunks, with or without indexes', () => {
    fc.assert(
      fc.property(
        fc.string({ unit: 'grapheme' }),
        fc.array(argumentsJson, { maxLength: 3 }),
        fc.integer({ min: 1, max: 9 }),
        fc.constantFrom(
          (n) => n,
          () => 0,
          () => undefined,
        ),
        (text, calls, size, indexOf) => {
          const stream = new ChatStream(() => {}, connection);
          const add = (delta, finish_reason = null) =>
            stream.add({ choices: [{ delta, finish_reason }] });
          for (const content of pieces(text, size)) add({ content });
          calls.forEach((args, n) => {
            add({ tool_calls: [{ index: indexOf(n), id: `id${n}`, function: { name: 'tool' } }] });
            for (const part of pieces(args, size))
              add({ tool_calls: [{ index: indexOf(n), function: { arguments: part } }] });
          });
          assert.throws(() => stream.finish(false), ModelError);
          add({}, 'stop');
          const reply = stream.finish(false);
          assert.deepEqual([reply.text, reply.calls.map((call) => call.arguments)], [text, calls]);
        },
      ),
      SEEDED,
    );
  });

  it('turns any chunks into a sound reply or a known error', () => {
    const maybe = (value) =>
      fc.oneof(
        { weight: 8, arbitrary: value },
        { weight: 1, arbitrary: fc.jsonValue({ maxDepth: 1 }) },
      );
    const partial = (fields) => maybe(fc.record(fields, { requiredKeys: [] }));
    const text = maybe(fc.string());
    const call = partial({
      index: maybe(fc.nat(2)),
      id: text,
      function: partial({ name: text, arguments: text }),
    });
    const choice = partial({
      delta: partial({ content: text, tool_calls: fc.array(call, { maxLength: 2 }) }),
      finish_reason: fc.constantFrom(null, 'stop', 'error'),
    });
    fc.assert(
      fc.property(
        fc.array(partial({ choices: fc.array(choice, { maxLength: 1 }) }), { maxLength: 5 }),
        (chunks) => {
          const stream = new ChatStream(() => {}, connection);
          try {
            for (const chunk of chunks) stream.add(chunk);
            const reply = stream.finish(false);
            return (
              typeof reply.text === 'string' &&
              reply.calls.every((found) => found.id && typeof found.arguments === 'string')
            );
          } catch (error) {
            return error instanceof ModelError || error instanceof ZodError;
          }
        },
      ),
      { ...SEEDED, numRuns: 2000 },
    );
  });

  it('does the same for the Messages API', () => {
    const text = fc.option(fc.string());
    const event = fc.record(
      {
        type: fc.constantFrom(
          'content_block_start',
          'content_block_delta',
          'message_delta',
          'message_stop',
        ),
        index: fc.nat(1),
        content_block: fc.record({
          type: fc.constantFrom('text', 'thinking', 'tool_use', 'x'),
          id: text,
          text,
        }),
        delta: fc.record(
          { text, thinking: text, partial_json: text, stop_reason: text },
          { requiredKeys: [] },
        ),
        usage: fc.oneof(
          fc.record({ output_tokens: fc.jsonValue({ maxDepth: 0 }) }),
          fc.constant(null),
        ),
      },
      { requiredKeys: ['type'] },
    );
    fc.assert(
      fc.property(fc.array(event, { maxLength: 6 }), (events) => {
        let streamed = '';
        const stream = new MessageStream((channel, delta) => {
          if (channel === 'text') streamed += delta;
        }, connection);
        try {
          for (const next of events) stream.add(next);
          const { text, calls } = stream.finish();
          return (
            text.length === streamed.length && calls.every(({ id, arguments: args }) => id && args)
          );
        } catch (error) {
          return error instanceof ModelError;
        }
      }),
      { ...SEEDED, numRuns: 2000 },
    );
  });
});

describe('fuzzing the text protocol', () => {
  const find = (text) => findWrittenCalls(text, ['tool'], { callLines: true });
  const noise = fc
    .array(
      fc.constantFrom(
        'tool: tool(',
        '{"a":1}',
        '{',
        '}',
        ')',
        '"',
        '\\',
        '\n',
        '\n',
        '```',
        '~~~',
        ' ',
        '<tool_call>',
        '</tool_call>',
        '{"name":"tool","arguments":{}}',
        'tool_result(',
        '<function=tool>',
        '<parameter=a>',
        '</parameter>',
        '</function>',
        '[TOOL_CALLS]',
        '<invoke name="tool">',
        '</invoke>',
        '<|call|>',
      ),
      { maxLength: 25 },
    )
    .map((parts) => parts.join(''));

  it('reads back any arguments', () => {
    fc.assert(
      fc.property(
        argumentsJson,
        (args) => find(`Now:\ntool: tool(${args})\n`).calls[0].arguments === args,
      ),
      SEEDED,
    );
  });

  it('keeps text that holds no call, and finds none in a quotation', () => {
    fc.assert(
      fc.property(noise, (text) => {
        const found = find(text);
        assert.ok(found.calls.length > 0 || found.text === text);
        const fence = '`'.repeat(80);
        assert.deepEqual(
          [find(`${fence}\n${text}\n${fence}`).calls, find(text.replace(/^/gm, '> ')).calls],
          [[], []],
        );
      }),
      { ...SEEDED, numRuns: 3000 },
    );
  });
});

describe('fuzzing the log reader', () => {
  const lines = readFileSync(
    join(packageRoot, 'test', 'fixtures', 'v1', 'chat', 'log.jsonl'),
    'utf8',
  ).split('\n');

  it('makes a well-formed request of any damaged log, and loses only the damaged lines', async () => {
    await fc.assert(
      fc.asyncProperty(
        fc.subarray([...lines.keys()]),
        fc.string(),
        fc.nat(),
        async (damaged, junk, cut) => {
          const log = lines.map((line, index) =>
            damaged.includes(index) ? `${line.slice(0, cut % (line.length || 1))}${junk}\0` : line,
          );
          const { events } = parseLog(log.join('\n'));
          assert.equal(
            events.length,
            lines.filter((line, index) => line && !damaged.includes(index)).length,
          );
          assert.ok(chatMarkdown(events) && auditText(events));

          const history = new History();
          for (const event of [
            ...activeEvents(events),
            { type: 'user', seq: 999, text: 'Go on', attachments: [] },
          ])
            history.apply(event);
          const request = { system: 's', messages: history.messages(), tools: [] };
          const headers = { 'anthropic-version': '1' };
          for (const [protocol, rules] of [
            [chatCompletions, chatRules],
            [responses, responsesRules],
            [messages, messagesRules],
          ]) {
            const body = JSON.parse(JSON.stringify(protocol(request, connection).body));
            assert.equal(rules.violation({ body, headers }), undefined);
          }
        },
      ),
      SEEDED,
    );
  });
});
