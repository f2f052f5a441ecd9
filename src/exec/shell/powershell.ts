import {
  childrenOf,
  descendantsOf,
  fieldsOf,
  type SyntaxNode,
  withSyntaxTree,
} from '../../code/tree-sitter';
import type { Script, Word } from './script';

function wordOf({ text }: SyntaxNode): Word {
  if (/^'[^']*'$/.test(text)) return { text: text.slice(1, -1), computed: false };
  const computed = /[$`({]|^@/.test(text);
  return { text: computed ? text : text.replace(/["']/g, ''), computed };
}

function wordsOf(command: SyntaxNode): Word[] {
  const elements = fieldsOf(command, 'command_elements').flatMap(childrenOf);
  const words = elements.filter(
    ({ type }) => type !== 'command_argument_sep' && type !== 'redirection',
  );
  return [...fieldsOf(command, 'command_name'), ...words].map(wordOf);
}

export function parsePowerShell(text: string): Promise<Script> {
  return withSyntaxTree('powershell', text, (root) => ({
    commands: descendantsOf(root, 'command')
      .map(wordsOf)
      .filter((words) => words.length > 0),
    writes: descendantsOf(root, 'redirected_file_name').map((node) => ({
      text: node.text.trim(),
      computed: false,
    })),
    reads: [],
    assigns: descendantsOf(root, 'left_assignment_expression').map((node) =>
      node.text.replace(/^\$env:(.*)/i, (_, name) => name.toUpperCase()).replace('$', ''),
    ),
    // A method call can do anything that .NET can.
    unclear: root.hasError || descendantsOf(root, 'invokation_expression').length > 0,
  }));
}
