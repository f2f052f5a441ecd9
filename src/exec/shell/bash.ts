import {
  childrenOf,
  descendantsOf,
  fieldsOf,
  type SyntaxNode,
  withSyntaxTree,
} from '../../code/tree-sitter';
import type { Script, Word } from './script';

const BRACE_EXPANSION = /(?<![\\$])\{[^{}]*(,|\.\.)[^{}]*\}/;
const SUBSTITUTION = /(?<!\\)(\\\\)*(`|\$\()/;

function literalOf(node: SyntaxNode): string | undefined {
  switch (node.type) {
    case 'word':
    case 'number':
      return node.namedChildCount > 0 ? undefined : node.text.replace(/\\(.)/gs, '$1');
    case 'raw_string':
      return node.text.slice(1, -1);
    case 'string': {
      const isPlain = childrenOf(node).every(({ type }) => type === 'string_content');
      return isPlain ? node.text.slice(1, -1).replace(/\\([$`"\\])/g, '$1') : undefined;
    }
    case 'command_name':
    case 'concatenation': {
      const unquoted = node.text.replace(/'[^']*'|"[^"]*"/g, '');
      const parts = node.children.map((child) => (child ? literalOf(child) : undefined));
      return BRACE_EXPANSION.test(unquoted) || parts.includes(undefined)
        ? undefined
        : parts.join('');
    }
    default:
      return undefined;
  }
}

function wordOf(node: SyntaxNode): Word {
  const text = literalOf(node);
  return { text: text ?? node.text, computed: text === undefined };
}

/** The grammar takes the words after a redirect for part of it, as in `rm >log -rf x`. */
function strayArguments(command: SyntaxNode): SyntaxNode[] {
  let statement = command;
  while (
    statement.parent &&
    statement.parent.type !== 'redirected_statement' &&
    statement.parent.endIndex === command.endIndex
  ) {
    statement = statement.parent;
  }
  const owners = [command, statement.parent?.type === 'redirected_statement' && statement.parent];
  const redirects = owners.flatMap((owner) => (owner ? fieldsOf(owner, 'redirect') : []));
  return [...redirects, ...redirects.flatMap((redirect) => fieldsOf(redirect, 'redirect'))].flatMap(
    (redirect) => [
      ...fieldsOf(redirect, 'destination').slice(1),
      ...fieldsOf(redirect, 'argument'),
    ],
  );
}

export function wordsOf(command: SyntaxNode): Word[] {
  return [
    ...fieldsOf(command, 'name'),
    ...fieldsOf(command, 'argument'),
    ...strayArguments(command),
  ].map(wordOf);
}

/** The grammar misses substitutions inside here-documents and some expansions. */
function hidesSubstitution(root: SyntaxNode): boolean {
  const inWords = descendantsOf(root, 'word', 'regex', 'extglob_pattern').some(({ text }) =>
    SUBSTITUTION.test(text),
  );
  const inDocuments = descendantsOf(root, 'heredoc_redirect').some((redirect) => {
    const [start] = descendantsOf(redirect, 'heredoc_start');
    const [body] = descendantsOf(redirect, 'heredoc_body');
    if (!start || !body || /['"\\]/.test(start.text)) return false;
    const parsed = descendantsOf(body, 'command_substitution');
    return SUBSTITUTION.test(parsed.reduce((rest, { text }) => rest.replace(text, ''), body.text));
  });
  return inWords || inDocuments;
}

function readTree(root: SyntaxNode): Script {
  const redirected = (operator: RegExp): Word[] =>
    descendantsOf(root, 'file_redirect')
      .filter(({ text }) => operator.test(text) && !/^\d*[<>]&\s*(\d+|-)(\s|$)/.test(text))
      .flatMap((redirect) => fieldsOf(redirect, 'destination').slice(0, 1).map(wordOf));
  const assigned = [
    ...descendantsOf(root, 'variable_assignment').flatMap((node) => fieldsOf(node, 'name')),
    ...descendantsOf(root, 'for_statement').flatMap((node) => fieldsOf(node, 'variable')),
    // `export "PATH=x"` holds no assignment as far as the grammar can see.
    ...descendantsOf(root, 'declaration_command')
      .flatMap(childrenOf)
      .filter(({ type }) => !/^(variable_|word)/.test(type)),
  ];
  return {
    commands: descendantsOf(root, 'command').map(wordsOf),
    writes: redirected(/^[\d&<]*>/),
    reads: redirected(/^\d*</),
    assigns: assigned.map(({ text }) => text),
    unclear: root.hasError || hidesSubstitution(root),
  };
}

export async function parseBash(text: string): Promise<Script> {
  const script = await withSyntaxTree('bash', text, readTree);
  // Bash joins a word across an escaped line break and the grammar does not, so both readings count.
  if (!/\S\\\n/.test(text)) return script;
  const joined = await withSyntaxTree('bash', text.replaceAll('\\\n', ''), readTree);
  return {
    ...script,
    commands: [...script.commands, ...joined.commands],
    unclear: script.unclear || joined.unclear,
  };
}
