import { RUNNERS } from '../../checks/runners/all';
import type { CodeNode } from '../../code/code-tree';
import {
  deletion,
  drivesLoop,
  forcing,
  hasConditionField,
  identifiersIn,
  isTruthValue,
  jumps,
  otherLiteral,
  unwrapped,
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

const TYPES =
  /^(\w+_annotation|type_(arguments|parameters|alias_declaration)|(interface|ambient)_declaration|\w+_signature|implements_clause|(accessibility|override)_modifier|readonly|empty_statement)$/;
const CASTS = ['as_expression', 'satisfies_expression', 'non_null_expression'];
const HOISTED = ['function_declaration', 'generator_function_declaration'];
const FUNCTIONS = [
  ...HOISTED,
  'function_expression',
  'generator_function',
  'arrow_function',
  'method_definition',
];
const DECLARATIONS =
  /^(import_statement|(abstract_)?class_declaration|enum_declaration|\w*function_declaration|method_definition)$/;
const VARIABLES = ['lexical_declaration', 'variable_declaration'];
const BINDS =
  /^(formal_parameters|(array|rest)_pattern|(variable_declarator|function_declaration) name|\w+_parameter pattern|\w+ parameter|pair_pattern value|(assignment_pattern|for_in_statement) left)( |$)/;
const IMPORT = /^\(?(await )?(require|import)\(/;
const MESSAGE = /^(new )?[\w.]*(Error|Exception)\b/;
const CURRENT_TEST = RUNNERS.flatMap(({ currentTest }) => currentTest ?? []).join(' || ');

const isArrowValue = ({ field, parent, type }: CodeNode): boolean =>
  field === 'body' && parent?.type === 'arrow_function' && type !== 'statement_block';
const exported = (node: CodeNode): CodeNode => node.child('declaration') ?? node;
const isListed = ({ parent, field }: CodeNode): boolean =>
  Boolean(
    parent?.is('program', 'statement_block') ||
      (parent?.is('switch_case', 'switch_default') && field === 'body'),
  );

function valuesOf(node: CodeNode): (CodeNode | undefined)[] {
  return exported(node).named.map((declarator) => declarator.child('value'));
}

function kindOf(node: CodeNode): StatementKind | undefined {
  const { parent, field, type } = node;
  if (!node.isNamed || !parent || type === 'statement_block') return undefined;
  if (type === 'decorator' || node.is('switch_case', 'switch_default', 'catch_clause'))
    return 'opaque';
  if (parent.is('class_body')) return type === 'method_definition' ? 'declaration' : 'code';
  const isBranch =
    parent.is('else_clause') ||
    (/^(body|consequence)$/.test(field ?? '') &&
      parent.type.endsWith('_statement') &&
      !parent.is('labeled_statement', 'switch_statement'));
  if (!isListed(node) && !isBranch && !isArrowValue(node)) return undefined;
  if (type === 'if_statement' && node.child('condition')?.text.includes('import.meta.vitest'))
    return 'tests';
  if (isDirective(node)) return 'declaration';
  if (type === 'import_statement' && node.named.length === 1) return 'code';
  const own = exported(node);
  const isNaming = (value: CodeNode | undefined): boolean =>
    !value || value.is(...FUNCTIONS, 'class') || IMPORT.test(value.text);
  return DECLARATIONS.test(own.type) || (own.is(...VARIABLES) && valuesOf(node).every(isNaming))
    ? 'declaration'
    : 'code';
}

function isDirective(node: CodeNode): boolean {
  return node.is('expression_statement') && node.named[0]?.type === 'string';
}

function isIgnored(node: CodeNode): boolean {
  const { type, parent, children } = node;
  if (TYPES.test(type)) return true;
  if (parent?.is(...CASTS)) return parent.children[0] !== node;
  if (type === '?') return !parent?.is('ternary_expression');
  if (/^(import|export)_(statement|specifier)$/.test(type))
    return children.some((child) => child.type === 'type') || TYPES.test(exported(node).type);
  return false;
}

function isInert(node: CodeNode): boolean {
  const call = node.is('expression_statement') ? node.named[0] : node;
  if (call?.is('call_expression') && LOGS.test(call.text)) return true;
  // A change of these words alone seldom changes what the code does.
  if (node.is('var', 'let', 'const')) return true;
  return (
    node.is('arguments') &&
    (MESSAGE.test(node.parent?.text ?? '') || node.parent?.parent?.type === 'throw_statement')
  );
}

function declared(node: CodeNode): Declared | undefined {
  const own = exported(node);
  const isShared = own !== node || node.parent?.type === 'class_body';
  if (node.is('import_statement')) {
    const names = node
      .all()
      .filter(
        (part) => part.is('identifier') && (part.field === 'alias' || !part.parent?.child('alias')),
      );
    return names.length > 0 ? { names: names.map(({ text }) => text), isShared } : undefined;
  }
  if (own.is(...VARIABLES)) {
    const isPure = (value: CodeNode | undefined): boolean =>
      !value ||
      IMPORT.test(value.text) ||
      value.is(...FUNCTIONS) ||
      !value.all().some((part) => part.is('call_expression'));
    const names = own.named.flatMap((one) =>
      identifiersIn(one.child('name'), 'identifier', 'shorthand_property_identifier_pattern'),
    );
    return valuesOf(node).every(isPure) ? { names, isShared } : undefined;
  }
  const assigned = /^(?:module\.)?exports\.(\w+) *=[^=]/.exec(node.text)?.[1];
  const name = assigned ?? (DECLARATIONS.test(own.type) ? own.child('name')?.text : undefined);
  return name && name !== 'constructor'
    ? { names: [name], isShared: isShared || Boolean(assigned) }
    : undefined;
}

function markerOf(node: CodeNode, id: number, key: string): Marker | undefined {
  const call = `redline${key}(${id})`;
  if (isArrowValue(node)) return wrapping(node, `(${call}, `, ')');
  if (kindOf(node) === 'opaque' || node.parent?.is('class_body') || isDirective(node))
    return undefined;
  if (!isListed(node)) return wrapping(node, `{ ${call}; `, ' }');
  // Nothing may come between an overload and its body, nor before `super()`.
  if (exported(node).is(...HOISTED) || node.text.startsWith('super('))
    return { after: insertion(node.end, `; ${call};`) };
  return { before: insertion(node.start, `${call}; `) };
}

/**
 * A function at the end is hoisted, so no line moves. It takes hold of the file system as the file
 * loads, before a test can replace that. If it cannot write it throws, so that a test fails.
 */
function recorderText(key: string, isTyped: boolean): string {
  const name = `redline${key}`;
  const body = `
    var p = globalThis.process, own = ${name}, test = ${CURRENT_TEST} || '';
    if (!own.seen) {
      var fs = p.getBuiltinModule ? p.getBuiltinModule('fs') : p.mainModule.require('fs');
      own.seen = []; own.open = fs.openSync; own.write = fs.writeSync; own.stat = fs.fstatSync; own.close = fs.closeSync;
    }
    if (id < 0 || own.seen[id] === test) return;
    own.seen[id] = test;
    var log = own.open(${LOG}, 'a'), size = own.stat(log).size;
    own.write(log, '${key}.' + id + '\\t' + test + '\\n');
    if (!(own.stat(log).size > size)) throw new Error('Redline cannot record here.');
    own.close(log);`;
  // The type checker is told to overlook one line.
  return `\n// @ts-ignore\n;function ${name}(id${isTyped ? ': number' : ''}) {${body.replace(/\n */g, ' ')} } ${name}(-1);\n`;
}

function languageOf(grammars: string[], isTyped: boolean): Language {
  const nothing = isTyped ? 'undefined as any' : 'undefined';

  function ofReturned(outer: CodeNode): Mutant[] {
    const value = unwrapped(outer);
    if (isTruthValue(value)) return forcing(value, language);
    if (isInert(value) || value.is('undefined', ...FUNCTIONS)) return [];
    const other = value.is('null')
      ? nothing.replace('undefined', '{}')
      : value.type.startsWith('jsx_')
        ? 'null'
        : (otherLiteral(value) ?? nothing);
    return [
      replacing(value, isArrowValue(value) && value.is('null') ? `(${other})` : other, 'value'),
    ];
  }

  /** Leaves out one name of a list of exports, with its comma. */
  function ofExports(node: CodeNode): Mutant[] {
    return node.all().flatMap((part, index, all) => {
      if (!part.is('export_specifier', 'shorthand_property_identifier')) return [];
      const next = all.slice(index).find(({ start }) => start >= part.end);
      return { ...replacing(part, '', 'edit'), end: next?.type === ',' ? next.end : part.end };
    });
  }

  function mutantsOf(node: CodeNode): Mutant[] {
    const [first] = node.named;
    const isAtTop = node.parent?.is('program');
    const deleted = {
      ...deletion(node, isListed(node) && node.text.endsWith(';') ? '' : ';'),
      mayNotLoad: isAtTop,
    };
    if (isArrowValue(node)) return ofReturned(node);
    if (node.is('return_statement') && first) return ofReturned(first);
    if (node.is('return_statement', 'continue_statement'))
      return jumps(node, language) ? [deleted] : [];
    if (node.is('throw_statement', 'import_statement')) return [deleted];
    const isExport =
      (node.is('export_statement') && !node.child('declaration') && !node.child('value')) ||
      /^module\.exports *= *\{/.test(node.text);
    if (isExport) return [...ofExports(node).map((one) => ({ ...one, mayNotLoad: true })), deleted];
    const isKept =
      first?.is('internal_module') || node.text.startsWith('super(') || drivesLoop(node, language);
    return node.is('expression_statement') && !isKept ? [deleted] : [];
  }

  const language: Language = {
    grammars,
    blocks: ['statement_block', 'class_body', 'switch_body'],
    functions: FUNCTIONS,
    kindOf,
    isIgnored,
    isInert,
    variableAt: ({ type, parent, field }) =>
      type !== 'identifier'
        ? undefined
        : BINDS.test(`${parent?.type} ${field}`) &&
            !(parent?.is('function_declaration') && parent.parent?.parent?.parent === undefined)
          ? 'bound'
          : 'used',
    declared,
    markerOf,
    recorderOf: (root, { key }) => [insertion(root.end, recorderText(key, isTyped))],
    mutantsOf,
    isCondition: hasConditionField,
    forced: (_, value) => String(value),
    nothing,
  };
  return language;
}

export const javascript = languageOf(['javascript'], false);
export const typescript = languageOf(['typescript', 'tsx'], true);
