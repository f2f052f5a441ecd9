import type { CodeNode } from '../../code/code-tree';
import {
  deletion,
  drivesLoop,
  forcing,
  hasConditionField,
  isLastIn,
  isTruthValue,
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

const FUNCTIONS = ['function_item', 'closure_expression'];
const HOLDERS = ['source_file', 'declaration_list', 'block'];
const OF_TESTS = /^#\[(cfg\((all\()?test\b|(\w+::)?(test|rstest|bench)\b)/;
const IDLE_ATTRIBUTE =
  /^#!?\[(allow|warn|deny|expect|doc|inline|cold|must_use|deprecated|rustfmt)\b/;
const IDLE =
  /^((\w+::)?(trace|debug|info|warn|error)|eprintln|dbg|debug_assert\w*|unreachable)!|^[\w.]+\.(reserve|shrink_to_fit)\(|^drop\(/;
const BRANCHES = /^(if|match|while|for|loop)_expression$|block$/;
const BINDS =
  /^((let_declaration|parameter|for_expression) pattern|(closure_parameters|tuple_pattern|mut_pattern|reference_pattern) |tuple_struct_pattern undefined)/;
const EMPTY: [type: RegExp, value: string][] = [
  [/^Option</, 'None'],
  [/^String$/, 'String::new()'],
  [/^&('\w+ )?str$/, '""'],
  [/^Vec</, 'Vec::new()'],
  [/^(\w+::)*Result(<\(\)[,>]|$)/, 'Ok(())'],
];

function attributesOf(node: CodeNode): CodeNode[] {
  const siblings = node.parent?.children ?? [];
  const end = siblings.indexOf(node);
  let start = end;
  while (siblings[start - 1]?.is('attribute_item')) start--;
  return siblings.slice(start, end);
}

const isValueOf = ({ field, parent }: CodeNode): boolean =>
  (field === 'value' && parent?.type === 'match_arm') ||
  (field === 'body' && parent?.type === 'closure_expression') ||
  parent?.type === 'else_clause';

function kindOf(node: CodeNode): StatementKind | undefined {
  if (node.is('match_arm')) return 'opaque';
  if (!node.isNamed || node.is('label')) return undefined;
  if (isValueOf(node)) return node.is('block') ? undefined : 'code';
  if (!node.parent?.is(...HOLDERS)) return undefined;
  if (
    [node, ...attributesOf(node)].some((one) => one.is('attribute_item') && OF_TESTS.test(one.text))
  )
    return 'tests';
  if (
    /attribute_item$|^macro_definition$/.test(node.type) ||
    (!node.parent.is('block') && /macro_invocation|expression_statement/.test(node.type))
  )
    return 'opaque';
  return /_item$|^(use|extern_crate)_declaration$|^associated_type$/.test(node.type) &&
    !node.is('const_item', 'static_item')
    ? 'declaration'
    : 'code';
}

function declared(node: CodeNode): Declared | undefined {
  // What still needed an import would not compile.
  if (node.is('use_declaration'))
    return node.text.startsWith('pub') ? undefined : { names: [], isShared: false };
  const name =
    node.type.endsWith('_item') && !node.parent?.parent?.child('trait') && node.child('name')?.text;
  return name ? { names: [name], isShared: true } : undefined;
}

/** Cargo names each test's thread after it. The marker needs no import, even in a crate without `std`. */
function markerOf(node: CodeNode, id: number, key: string): Marker | undefined {
  const isConstant = (outer: CodeNode): boolean =>
    outer.is('const_item', 'static_item', 'const_block', 'array_type', 'enum_item') ||
    (outer.is('function_item') &&
      outer.children.some((part) => part.is('function_modifiers') && /const/.test(part.text)));
  const isInBlock =
    node.parent?.is('block') && attributesOf(node).length === 0 && !node.type.endsWith('_item');
  if (kindOf(node) !== 'code' || node.above(isConstant) || !(isInBlock || isValueOf(node)))
    return undefined;
  const call = `#[allow(warnings)] let _ = { extern crate std; use std::io::Write; std::thread_local!(static SEEN: std::cell::Cell<bool> = std::cell::Cell::new(false)); if !SEEN.try_with(|seen| seen.replace(true)).unwrap_or(true) { std::fs::OpenOptions::new().append(true).create(true).open(${LOG}).unwrap().write_all(std::format!("${key}.${id}\\t{}\\n", std::thread::current().name().unwrap_or("")).as_bytes()).unwrap() } }; `;
  return isValueOf(node)
    ? wrapping(node, `{ ${call}`, ' }')
    : { before: insertion(node.start, call) };
}

function ofReturned(value: CodeNode, type: string): Mutant[] {
  const literal = otherLiteral(value);
  if (literal) return [replacing(value, literal, 'value')];
  if (type === 'bool' || isTruthValue(value)) return forcing(value, rust);
  const one = /^[iu](\d+|size)$/.test(type) ? '1' : /^f\d+$/.test(type) && '1.0';
  if (one) return [replacing(value, `(${value.text}) + ${one}`, 'value')];
  const [, empty] = EMPTY.find(([pattern]) => pattern.test(type)) ?? [];
  return empty && empty !== value.text ? [replacing(value, empty, 'value')] : [];
}

function mutantsOf(node: CodeNode): Mutant[] {
  const inner = node.is('expression_statement') ? (node.named[0] ?? node) : node;
  const holder = node.above((outer) => outer.is(...FUNCTIONS));
  const type = holder?.child('return_type')?.text ?? '';
  const deleted = deletion(node, `if false { ${node.text} }`);
  const [given] = inner.is('return_expression') ? inner.named : [];
  const isEffect = inner !== node && node.text.endsWith(';');
  if (
    !holder ||
    BRANCHES.test(inner.type) ||
    inner.is('let_declaration', 'break_expression', 'const_item', 'static_item')
  )
    return [];
  if (given) {
    const own = ofReturned(given, type);
    return own.length > 0 || !isEffect || !jumps(node, rust) ? own : [deleted];
  }
  if (inner.is('return_expression', 'continue_expression'))
    return isEffect && jumps(node, rust) ? [deleted] : [];
  if (isEffect) return drivesLoop(node, rust) ? [] : [deleted];
  const isGiven =
    node.above(
      (outer) =>
        outer === holder || outer.is('let_declaration', 'arguments', 'assignment_expression'),
    ) !== holder;
  if (inner.is('macro_invocation') && /^(panic|todo|unimplemented)!/.test(inner.text)) return [];
  if (isGiven || !isLastIn(node, holder)) return ofReturned(inner, '');
  return type || holder.is('closure_expression') ? ofReturned(inner, type) : [deleted];
}

export const rust: Language = {
  grammars: ['rust'],
  blocks: ['block', 'declaration_list', 'match_block'],
  functions: FUNCTIONS,
  kindOf,
  isIgnored: (node) =>
    node.is('empty_statement') ||
    (node.type.endsWith('attribute_item') && IDLE_ATTRIBUTE.test(node.text)),
  isInert: (node) =>
    (node.is('expression_statement', 'macro_invocation') &&
      (IDLE.test(node.text) || LOGS.test(node.text))) ||
    (node.is('token_tree') && node.parent?.type === 'macro_invocation') ||
    (node.is('arguments') &&
      /(expect|with_capacity)$/.test(node.parent?.child('function')?.text ?? '')),
  variableAt: ({ type, parent, field }) =>
    type !== 'identifier' || parent?.is('shorthand_field_initializer', 'scoped_identifier')
      ? undefined
      : BINDS.test(`${parent?.type} ${field}`)
        ? 'bound'
        : 'used',
  declared,
  markerOf,
  recorderOf: () => [],
  mutantsOf,
  isCondition: hasConditionField,
  forced: (_, value) => String(value),
};
