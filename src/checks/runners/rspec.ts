import { needs } from '../find/folder';
import type { Runner } from './runner';

// A formatter would replace the console's, so this listens to the events that formatters get.
const LISTENER = String.raw`
require 'json'

JSON.parse(File.read(File.join(__dir__, 'added.json'))).each do |name, piece|
  ENV[name] &&= ENV[name].sub(piece, '')
end

skipped = File.join(__dir__, 'skipped')
if File.exist?(skipped)
  names = File.readlines(skipped, chomp: true)
  RSpec.configuration.define_singleton_method(:files_to_run) { super().reject { |name| names.include?(File.expand_path(name)) } }
  RSpec.configuration.force(fail_fast: File.exist?(File.join(__dir__, 'bails')))
end

listener = Object.new
file = File.open(File.join(__dir__, '..', 'reports', "rspec.#{$$}.jsonl"), 'a')
file.sync = true
write = ->(event) { file.puts(JSON.generate(event)) }

{ passed: 'passed', failed: 'failed', pending: 'skipped' }.each do |event, status|
  listener.define_singleton_method("example_#{event}") do |notice|
    about, error = notice.example.metadata, notice.example.exception
    write.({
      name: about[:full_description].scrub, status: status,
      file: about[:absolute_file_path], line: about[:line_number],
      message: error&.message&.scrub, trace: error&.backtrace&.join("\n")
    })
  end
end
listener.define_singleton_method(:dump_summary) do |summary|
  write.('end') if summary.errors_outside_of_examples_count.zero?
end

events = %i[example_passed example_failed example_pending dump_summary]
RSpec.configure { |config| config.before(:suite) { config.reporter.register_listener(listener, *events) } }
`;

export const rspec: Runner = {
  name: 'RSpec',
  call: /^rspec( |$)/,
  settings: [[/^\.rspec$/]],
  find(folder) {
    if (!folder.has('.rspec', 'spec/spec_helper.rb')) return undefined;
    return folder.has('Gemfile')
      ? { command: 'bundle exec rspec', problem: needs('bundle') }
      : { command: 'rspec', problem: needs('rspec') };
  },
  files: { 'rspec.rb': LISTENER },
  options: ({ hooks }) => ({ SPEC_OPTS: `--require ${JSON.stringify(`${hooks}/rspec.rb`)}` }),
};
