import type { CodeNode } from '../../code/code-tree';
import {
  deletion,
  drivesLoop,
  forcing,
  hasConditionField,
  jumps,
  otherLiteral,
} from './expressions';
import {
  type Declared,
  insertion,
  type Language,
  LOG,
  LOGS,
  type Marker,
  type Mutant,
  replacing,
  type StatementKind,
  wrapping,
} from './language';

const FUNCTIONS = ['method_declaration', 'constructor_declaration', 'lambda_expression'];
const SEQUENCES = ['block', 'constructor_body', 'switch_block_statement_group'];
const BODIES = ['class_body', 'interface_body', 'enum_body_declarations', 'annotation_type_body'];
const IDLE_ANNOTATION =
  /^@(Override|SuppressWarnings|Deprecated|FunctionalInterface|Nullable|No[nt][nN]ull)\b/;
const IDLE =
  /^(assert\b|System\.(out|err)\.print|\w+\.printStackTrace\(|[\w.]+\.(un)?lock\(\)|.*\bserialVersionUID\b)/;
const MESSAGE = /^new (\w*(Exception|Error)|StringBuilder|ArrayList|Hash(Map|Set))\b/;
const BINDS =
  /^(variable_declarator|(catch_)?formal_parameter|enhanced_for_statement) name$|^lambda_expression parameters$|^inferred_parameters /;

const isBranch = ({ field, parent }: CodeNode): boolean =>
  /^(body|consequence|alternative)$/.test(field ?? '') && /_statement$/.test(parent?.type ?? '');

function kindOf(node: CodeNode): StatementKind | undefined {
  if (node.is('switch_label', 'catch_clause', 'annotation', 'marker_annotation')) return 'opaque';
  if (!node.isNamed || node.is('block')) return undefined;
  if (node.parent?.is(...SEQUENCES) || isBranch(node) || node.parent?.is('switch_rule'))
    return 'code';
  if (!node.parent?.is('program', ...BODIES)) return undefined;
  return node.is('field_declaration', 'constant_declaration') ? 'code' : 'declaration';
}

function declared(node: CodeNode): Declared | undefined {
  // What still needed an import would not compile.
  if (node.is('import_declaration', 'package_declaration')) return { names: [], isShared: false };
  const name = (node.child('declarator') ?? node).child('name')?.text;
  const isMember = node.parent?.is('program', ...BODIES) && !/^\s*@/.test(node.text);
  return name && isMember ? { names: [name], isShared: !/^private\b/.test(node.text) } : undefined;
}

function markerOf(node: CodeNode, id: number, key: string): Marker | undefined {
  const call = `Redline${key}.record(${id}); `;
  if (kindOf(node) !== 'code') return undefined;
  if (isBranch(node)) return wrapping(node, `{ ${call}`, ' }');
  if (node.is('explicit_constructor_invocation')) return { after: insertion(node.end, call) };
  return node.parent?.is(...SEQUENCES) ? { before: insertion(node.start, call) } : undefined;
}

function ofReturned(value: CodeNode, type: string | undefined): Mutant[] {
  const literal = otherLiteral(value);
  if (literal) return [replacing(value, literal, 'value')];
  if (type === 'boolean') return forcing(value, java);
  if (/^(int|long|float|double)$/.test(type ?? ''))
    return [replacing(value, `(${value.text}) + 1`, 'value')];
  const isObject = /^[A-Z]|\]$|\./.test(type ?? '') && !value.is('null_literal');
  return isObject ? [replacing(value, 'null', 'value')] : [];
}

function mutantsOf(node: CodeNode): Mutant[] {
  const [first] = node.named;
  // Java takes code after `if (false)` as reachable, and the braces keep an `else` with its `if`.
  const deleted = deletion(node, `{ if (false) ${node.text} }`);
  const holder = node.above((outer) => outer.is(...FUNCTIONS));
  const type = holder?.child('type')?.text;
  if (node.parent?.is('switch_rule')) return [];
  if (node.is('return_statement') && first) return ofReturned(first, type);
  if (node.is('return_statement', 'continue_statement')) return jumps(node, java) ? [deleted] : [];
  if (node.is('throw_statement')) {
    const value = /^[A-Z]|\]$/.test(type ?? '') ? 'null' : type === 'boolean' ? 'false' : '0';
    return [type && type !== 'void' ? replacing(node, `return ${value};`, 'value') : deleted];
  }
  if (!node.is('expression_statement') || drivesLoop(node, java)) return [];
  // Without its assignment, a variable or a final field may have no value, which does not compile.
  const right = first?.child('operator')?.text === '=' && first.child('right');
  const needsValue =
    right && (holder?.is('constructor_declaration') || first.child('left')?.is('identifier'));
  return [{ ...deleted, mayNotLoad: Boolean(needsValue) }];
}

export const java: Language = {
  grammars: ['java'],
  blocks: [...SEQUENCES, ...BODIES, 'switch_block'],
  functions: FUNCTIONS,
  kindOf,
  isIgnored: (node) =>
    node.is('final') || (/annotation$/.test(node.type) && IDLE_ANNOTATION.test(node.text)),
  isInert: (node) =>
    (kindOf(node) === 'code' && (LOGS.test(node.text) || IDLE.test(node.text))) ||
    (node.is('argument_list') &&
      (MESSAGE.test(node.parent?.text ?? '') || node.parent?.parent?.type === 'throw_statement')),
  variableAt: ({ type, parent, field }) =>
    type !== 'identifier' ||
    field === 'field' ||
    parent?.is('method_declaration') ||
    (field === 'name' && parent?.is('method_invocation'))
      ? undefined
      : BINDS.test(`${parent?.type} ${field}`)
        ? 'bound'
        : 'used',
  declared,
  markerOf,
  // The running test is among the classes on the stack, which is too slow to read at each call.
  recorderOf: (root, { key, count }) => [
    insertion(
      root.end,
      `
final class Redline${key} {
  private static final long[] LAST = new long[${count}];
  static void record(int id) {
    long now = java.lang.System.currentTimeMillis();
    if (now - LAST[id] < 10) return;
    java.lang.StringBuilder line = new java.lang.StringBuilder("${key}." + id);
    for (java.lang.StackTraceElement frame : new java.lang.Throwable().getStackTrace())
      if (!frame.getClassName().matches("(java|jdk|sun|org.junit|org.apache.maven|org.gradle)[.].*")) line.append('\\t').append(frame.getClassName());
    try {
      java.io.FileOutputStream log = new java.io.FileOutputStream(${LOG}, true);
      log.write(line.append('\\n').toString().getBytes("UTF-8"));
      log.close();
    } catch (java.io.IOException error) {
      throw new java.lang.IllegalStateException(error);
    }
    LAST[id] = java.lang.System.currentTimeMillis();
  }
}
`,
    ),
  ],
  mutantsOf,
  isCondition: hasConditionField,
  // A constant would make a loop's body unreachable, and a pattern's variable must stay declared.
  forced({ text, parent }, value) {
    const isPlain =
      !/instanceof \S+ \w/.test(text) &&
      !/^(while|for|do)_/.test(
        (parent?.is('parenthesized_expression') ? parent.parent : parent)?.type ?? '',
      );
    return isPlain ? String(value) : value ? `(${text}) || true` : `false && (${text})`;
  },
};
