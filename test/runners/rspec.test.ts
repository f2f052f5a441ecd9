import { runnerContract } from '../support/runner-contract';

const CODE = 'def sum(a, b) = a + b\n';
const spec = (body) => `require_relative '../shop'\ndescribe 'cart' do\n${body}\nend\n`;
const WAITS = "xit('waits') {}";

runnerContract('RSpec', {
  command: 'rspec',
  files: {
    '.rspec': '--format documentation\n',
    'shop.rb': CODE,
    'spec/a_spec.rb': spec(`it('adds') { expect(sum(2, 3)).to eq(5) }\nit('holds') {}\n${WAITS}`),
    'spec/b_spec.rb': spec("it('other') {}"),
  },
  broken: { 'shop.rb': CODE.replace('+', '-') },
  failure: ['cart adds', 'spec/a_spec.rb:3', /expected: 5\s+got: -1/],
  skipsAll: { 'spec/a_spec.rb': spec(WAITS), 'spec/b_spec.rb': undefined },
  hasNone: { 'spec/a_spec.rb': '', 'spec/b_spec.rb': undefined },
  unloadable: { 'shop.rb': "require 'missing'\n" },
});
