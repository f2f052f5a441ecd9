import assert from 'node:assert/strict';
import { findWrittenCalls } from '../../src/model/written/find';
import { useRigs } from '../support/rig';
import { call, chunk, raw, say, write } from '../support/scripted-server';

const ARGS = '{"path":"a"}';
const NAMED = `{"name":"read_file","arguments":${ARGS}}`;
const find = (text) => findWrittenCalls(text, ['read_file', 'apply_patch'], { callLines: false });
const invoke = (prefix) =>
  `<${prefix}invoke name="read_file">\n<${prefix}parameter name="path" string="true">a</${prefix}parameter>\n</${prefix}invoke>`;

const RUN = {
  Hermes: `<tool_call>\n${NAMED}\n</tool_call>`,
  Granite: `<|tool_call|>[${NAMED}]`,
  Nemotron: `<TOOLCALL>[${NAMED}]</TOOLCALL>`,
  'Qwen3-Coder':
    '<tool_call>\n<function=read_file>\n<parameter=path>\na\n</parameter>\n</function>\n</tool_call>',
  'Qwen3-Coder, without its opening':
    '<function=read_file>\n<parameter=path>a</parameter>\n</function>\n</tool_call>',
  GLM: '<tool_call>read_file\n<arg_key>path</arg_key>\n<arg_value>a</arg_value>\n</tool_call>',
  Claude: `<function_calls>\n${invoke('')}\n</function_calls>`,
  MiniMax: `<minimax:tool_call>\n${invoke('')}\n</minimax:tool_call>`,
  'DeepSeek V3': `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>read_file\n\`\`\`json\n${ARGS}\n\`\`\`<｜tool▁call▁end｜><｜tool▁calls▁end｜>`,
  'DeepSeek V3.1': `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read_file<｜tool▁sep｜>${ARGS}<｜tool▁call▁end｜><｜tool▁calls▁end｜>`,
  'DeepSeek V3.2': `<｜DSML｜function_calls>\n${invoke('｜DSML｜')}\n</｜DSML｜function_calls>`,
  Kimi: `<|tool_calls_section_begin|><|tool_call_begin|>functions.read_file:0<|tool_call_argument_begin|>${ARGS}<|tool_call_end|><|tool_calls_section_end|>`,
  Mistral: `[TOOL_CALLS] [${NAMED}]`,
  'later Mistral': `[TOOL_CALLS]read_file[ARGS]${ARGS}`,
  Llama: `<|python_tag|>{"name":"read_file","parameters":${ARGS}}<|eom_id|>`,
  'Llama, with a tag': `<function=read_file>${ARGS}</function>`,
  'gpt-oss': `<|start|>assistant<|channel|>commentary to=functions.read_file <|constrain|>json<|message|>${ARGS}<|call|>`,
};

const QUERIED = {
  'mid-line': `Reading.<tool_call>${NAMED}</tool_call>`,
  'tags that never close': '<tool_call>\n<function=read_file>\n<parameter=path>\na',
  Gemma: '<|tool_call>call:read_file{path:<|"|>a<|"|>}<tool_call|>',
  "Gemini's code": '```tool_code\nprint(default_api.read_file(path="a"))\n```',
  "Gemini's call": 'call:default_api:read_file{path:a}',
  Python: '[read_file(path="a")]',
  Phi: `functools[${NAMED}]`,
  'tags named after the tool': '<read_file>\n<path>a</path>\n</read_file>',
  'gpt-oss without its tokens': `assistantcommentary to=functions.read_file json${ARGS}`,
  'a bare patch': '*** Begin Patch\n*** Delete File: a\n*** End Patch',
};

describe('a tool call that leaks into the text', () => {
  const startRig = useRigs();

  for (const [template, text] of Object.entries(RUN)) {
    it(`is run in the template of ${template}`, () => {
      const { text: rest, calls } = find(`Looking.\n${text}\n${text}`);
      assert.deepEqual(
        [rest, ...calls.map(({ name, arguments: args }) => name + args)],
        ['Looking.', `read_file${ARGS}`, `read_file${ARGS}`],
      );
    });
  }

  it('is queried in any other form', () => {
    assert.deepEqual(
      Object.keys(QUERIED).filter((form) => !find(QUERIED[form]).hasStrayCall),
      [],
    );
  });

  it('is neither in an example, nor in talk about templates', () => {
    const examples = Object.values({ ...RUN, ...QUERIED }).flatMap((text) => [
      `\`\`\`\`\n${text}\n\`\`\`\``,
      text.replace(/^/gm, '> '),
      `Sure.\n<thinking>\n${text}\n</thinking>\nNo.`,
      `Maybe\n${text}\nbut no.</think>No.`,
      `- \`\`\`\`\n${text}\n\`\`\`\``,
    ]);
    const talk = [
      'Qwen wraps read_file in `<tool_call>` tags, as in `<tool_call>read_file`.',
      'It strips <tool_call> tags.',
    ];
    const isTaken = (text) => find(text).hasStrayCall || find(text).calls.length > 0;
    assert.deepEqual([...examples, ...talk].filter(isTaken), []);
  });

  it('keeps the lines of an argument, and reads a number in one', async () => {
    const rig = await startRig();
    const tags = (name, args) =>
      say(
        `<function=${name}>${Object.entries(args)
          .map(([key, value]) => `<parameter=${key}>\n${value}\n</parameter>`)
          .join('\n')}</function>`,
      );
    const results = await rig.play(
      tags('write_file', { path: 'b', content: '  x\n```\ny\n' }),
      tags('read_file', { path: 'b', offset: 2 }),
    );
    assert.deepEqual([rig.project.text('b'), results[1]], ['  x\n```\ny\n', '3\ty']);
  });

  it('is run after a thought, and queried beside one that ran', async () => {
    const rig = await startRig({ a: 'A' });
    assert.deepEqual(await rig.play(say(`Hm.</think>${RUN.Hermes}\nAnd ${RUN.Hermes}`)), ['1\tA']);
    assert.match(rig.server.requests[1].messages.at(-1).content, /did not run/);
  });

  it('is never the answer, however often it comes', async () => {
    const rig = await startRig();
    rig.server.fallback = say(QUERIED['mid-line']);
    const { outcome, message } = await rig.send('Go');
    assert.deepEqual([outcome, rig.events('call')], ['stuck', []]);
    assert.match(message, /tool protocol to text/);
    assert.match(rig.server.requests[1].messages.at(-1).content, /Nothing ran/);
  });

  it('streams tagged reasoning as reasoning, wherever the chunks are cut', async () => {
    const rig = await startRig();
    const streamed = { text: '', reasoning: '' };
    rig.chat.onLive.add(({ channel, delta }) => {
      streamed[channel] += delta;
    });
    await rig.play(
      raw(
        [...'<think>Is a < b?</think>\n\n<b>Yes</b>']
          .map((content) => chunk({ content }))
          .join('') + chunk({}, 'stop'),
      ),
    );
    const expected = { text: '<b>Yes</b>', reasoning: 'Is a < b?' };
    const { text, reasoning } = rig.events('reply')[0];
    assert.deepEqual([streamed, { text, reasoning }], [expected, expected]);
  });
});

describe('a garbled native call', () => {
  const startRig = useRigs();
  const parts = (...deltas) =>
    raw(
      deltas.map((delta) => chunk({ tool_calls: [{ index: 0, ...delta }] })).join('') +
        chunk({}, 'tool_calls'),
    );
  const fn = (name, args) => ({ function: { name, arguments: args } });

  for (const [name, step] of Object.entries({
    'an id that changes midway': parts(
      { id: 'x', ...fn('read_file', '') },
      { id: 'y', ...fn(undefined, ARGS) },
    ),
    'an empty object first': parts({ id: 'x', ...fn('read_file', '{}') }, fn(undefined, ARGS)),
    'its name after a brace in a string': parts(
      { id: 'x', ...fn('read_file', '{"path":"x/{}') },
      fn('read_file', '/../../a"}'),
    ),
    'a token in its name': call('functions.read_file<|channel|>commentary', { path: 'a' }),
  })) {
    it(`runs once, with ${name}`, async () => {
      assert.deepEqual(await (await startRig({ a: 'A' })).play(step), ['1\tA']);
    });
  }

  it('writes an object as JSON, but only to a JSON file', async () => {
    const rig = await startRig();
    const results = await rig.play(write('p.json', { size: 1 }), write('p.py', ['a = 1']));
    assert.deepEqual(
      [rig.project.text('p.json'), rig.project.has('p.py')],
      ['{\n  "size": 1\n}\n', false],
    );
    assert.match(results[1], /Bad arguments/);
  });

  for (const api of ['chat', 'messages']) {
    it(`is an error, and no crash, when nested 10,000 deep over ${api}`, async () => {
      const rig = await startRig({}, { api });
      const [result] = await rig.play(
        call('read_file', `{"path":"a","x":${'['.repeat(10_000)}${']'.repeat(10_000)}}`),
      );
      assert.match(result, /nothing was run/);
    });
  }
});
