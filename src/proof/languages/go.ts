import type { CodeNode } from '../../code/code-tree';
import {
  deletion,
  drivesLoop,
  forcing,
  hasConditionField,
  identifiersIn,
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

const FUNCTIONS = ['function_declaration', 'method_declaration', 'func_literal'];
const DECLARATIONS = /^(package_clause|(import|type|function|method)_declaration)$/;
const EFFECTS = /^(expression|assignment|inc|dec|go|defer)_statement$/;
const BINDS =
  /^((parameter_declaration|variadic_parameter_declaration|var_spec) name|(short_var_declaration|range_clause) left)$/;
const NUMBERS = /^(u?int\d*|float\d+|byte|rune|time\.Duration)$/;
const MESSAGE = /^(errors\.\w+|fmt\.Errorf|panic|make)\(/;
const TIDIES = /^(defer |_ = )?([\w.]+\.(R?(Unl|L)ock|Close|Stop|Grow|Helper|Done)|cancel)\(/;

const isElseIf = (node: CodeNode): boolean =>
  node.field === 'alternative' && node.is('if_statement');

function kindOf(node: CodeNode): StatementKind | undefined {
  if (/_case$/.test(node.type)) return 'opaque';
  if (!node.isNamed || !(isElseIf(node) || node.parent?.is('source_file', 'statement_list')))
    return undefined;
  return DECLARATIONS.test(node.type) ? 'declaration' : 'code';
}

function declared(node: CodeNode): Declared | undefined {
  // Go itself refuses an import that is not used.
  if (node.is('import_declaration'))
    return /\b_ +"/.test(node.text) ? undefined : { names: [], isShared: false };
  if (!node.parent?.is('source_file') || /^func init\(/.test(node.text)) return undefined;
  const named = node
    .all((part) => part.is('block', 'parameter_list', 'field_declaration_list'))
    .filter(({ field }) => field === 'name');
  return { names: named.flatMap((part) => identifiersIn(part, part.type)), isShared: true };
}

function markerOf(node: CodeNode, id: number, key: string): Marker | undefined {
  const call = `redline${key}(${id}); `;
  if (isElseIf(node)) return wrapping(node, `{ ${call}`, ' }');
  return node.parent?.is('statement_list') ? { before: insertion(node.start, call) } : undefined;
}

function resultTypesOf(node: CodeNode): string[] {
  const result = node.above((outer) => outer.is(...FUNCTIONS))?.child('result');
  if (!result?.is('parameter_list')) return result ? [result.text] : [];
  return result.named.flatMap((one) =>
    Array(Math.max(1, one.named.length - 1)).fill(one.child('type')?.text),
  );
}

/** Each mutant keeps its variables in use, since Go refuses an unused one. */
function ofReturned(value: CodeNode, type: string): Mutant[] {
  const { text } = value;
  const literal = otherLiteral(value);
  if (literal) return [replacing(value, literal, 'value')];
  if (value.is('nil')) return [];
  if (type === 'bool') return forcing(value, go);
  if (type === 'string') return [replacing(value, `(${text})[:0]`, 'value')];
  if (NUMBERS.test(type)) return [replacing(value, `${text} + 1`, 'value')];
  const zero = /^(error$|any$|\*|\[\]|map\[|func\()/.test(type) ? 'nil' : `*new(${type})`;
  const isPlain = value.is('identifier') && /^(err|nil)$/.test(text);
  return [
    replacing(value, isPlain ? zero : `func(${type}) ${type} { return ${zero} }(${text})`, 'value'),
  ];
}

function mutantsOf(node: CodeNode): Mutant[] {
  const deleted = deletion(node, `if false { ${node.text} }`);
  const [values, types] = [node.named[0]?.named ?? [], resultTypesOf(node)];
  if (node.is('return_statement') && values.length > 0) {
    // Beside an error, the other results mean nothing.
    const isFailure =
      types.at(-1) === 'error' &&
      /^(err$|errors\.|fmt\.Errorf|Err|&)/.test(values.at(-1)?.text ?? '') &&
      values.slice(0, -1).every(({ text }) => /^(nil|0|""|false|-1|[\w.]+\{\})$/.test(text));
    return values.flatMap((value, index) =>
      values.length !== types.length || (isFailure && index < values.length - 1)
        ? []
        : ofReturned(value, types[index] ?? ''),
    );
  }
  if (node.is('return_statement', 'continue_statement')) return jumps(node, go) ? [deleted] : [];
  return EFFECTS.test(node.type) && !drivesLoop(node, go) ? [deleted] : [];
}

export const go: Language = {
  grammars: ['go'],
  blocks: ['block', 'statement_list'],
  functions: FUNCTIONS,
  kindOf,
  isIgnored: (node) => node.is('empty_statement', '\n', '\0'),
  isInert: (node) =>
    (node.parent?.type === 'statement_list' && (LOGS.test(node.text) || TIDIES.test(node.text))) ||
    (node.is('argument_list') && MESSAGE.test(node.parent?.text ?? '')),
  variableAt(node) {
    if (
      !node.is('identifier') ||
      (node.parent?.is('literal_element') && node.parent.field === 'key')
    )
      return undefined;
    const holder = node.parent?.is('expression_list') ? node.parent : node;
    return BINDS.test(`${holder.parent?.type} ${holder.field}`) ? 'bound' : 'used';
  },
  declared,
  markerOf,
  // Go runs each package's tests in that package's folder, which so names the group.
  recorderOf: (root, { key, count }) => [
    insertion(
      root.named[0]?.end ?? 0,
      `; import redlineOs "os"; import redlineAtomic "sync/atomic"`,
    ),
    insertion(
      root.end,
      `
var redlineSeen${key} [${count}]uint32
var redlineDir${key}, _ = redlineOs.Getwd()
var redlineIds${key} = [...]string{${Array.from({ length: count }, (_, id) => `"${key}.${id}"`).join(', ')}}
func redline${key}(id int) {
	if redlineAtomic.LoadUint32(&redlineSeen${key}[id]) == 1 { return }
	redlineAtomic.StoreUint32(&redlineSeen${key}[id], 1)
	log, err := redlineOs.OpenFile(${LOG}, redlineOs.O_WRONLY|redlineOs.O_APPEND|redlineOs.O_CREATE, 0600)
	if err != nil { panic(err) }
	log.WriteString(redlineIds${key}[id] + "\\t" + redlineDir${key} + "\\n")
	log.Close()
}
`,
    ),
  ],
  mutantsOf,
  isCondition: (node) =>
    hasConditionField(node) ||
    (node.parent?.type === 'for_statement' && !node.is('block', 'for_clause', 'range_clause')) ||
    (node.parent?.parent?.type === 'expression_case' &&
      node.parent.field === 'value' &&
      !node.parent.parent.parent?.child('value')),
  forced: ({ text }, value) => (value ? `true || (${text})` : `false && (${text})`),
};
