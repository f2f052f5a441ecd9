import {
  childrenOf,
  descendantsOf,
  fieldsOf,
  type SyntaxNode,
  withSyntaxTree,
} from '../../code/tree-sitter';
import type { Script, Word } from './script';

// The grammar fails on a bare `--` and on `--name=value`, which PowerShell passes on as words.
const UNREADABLE_FLAG = /(?<=[ \t])(--(?=\s|$)|--?[A-Za-z][\w-]*=)/g;

function wordOf(text: string): Word {
  if (/^'[^']*'$/.test(text)) return { text: text.slice(1, -1), computed: false };
  if (/[$`({]|^@/.test(text)) return { text, computed: 'environment' };
  return { text: text.replace(/["']/g, ''), computed: false, isGlob: /[*?[]/.test(text) };
}

function wordsOf(command: SyntaxNode): SyntaxNode[] {
  const elements = fieldsOf(command, 'command_elements').flatMap(childrenOf);
  const words = elements.filter(
    ({ type }) => type !== 'command_argument_sep' && type !== 'redirection',
  );
  return [...fieldsOf(command, 'command_name'), ...words];
}

export function readPowerShell(text: string): Promise<Script> {
  const readable = text.replace(UNREADABLE_FLAG, (flag) => 'x'.repeat(flag.length));
  const written = ({ startIndex, endIndex }: SyntaxNode): string =>
    text.slice(startIndex, endIndex);
  return withSyntaxTree('powershell', readable, (root) => ({
    commands: descendantsOf(root, 'command')
      .map((command) => ({
        words: wordsOf(command).map(written).map(wordOf),
        text: written(command),
      }))
      .filter(({ words }) => words.length > 0),
    writes: descendantsOf(root, 'redirected_file_name').map((node) => ({
      text: written(node).trim(),
      computed: false as const,
    })),
    reads: [],
    evaluates: /[$`({[@]/.test(
      text.replace(/^([^'"]|'[^']*')*$/, (plain) => plain.replace(/'[^']*'/g, '')),
    ),
    assigns: descendantsOf(root, 'left_assignment_expression').map((node) =>
      node.text.replace(/^\$env:(.*)/i, (_, name) => name.toUpperCase()).replace('$', ''),
    ),
    // A method call can do anything that .NET can.
    unclear: root.hasError || descendantsOf(root, 'invokation_expression').length > 0,
  }));
}
