import type { CodeNode } from '../../code/code-tree';
import {
  deletion,
  drivesLoop,
  forcing,
  hasConditionField,
  identifiersIn,
  isString,
  isTruthValue,
  jumps,
  otherLiteral,
  unwrapped,
} from './expressions';
import {
  type CodeEdit,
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

const FUNCTIONS = ['function_definition', 'lambda'];
const DEFINITIONS = ['function_definition', 'class_definition', 'decorated_definition'];
const IMPORTS = ['import_statement', 'import_from_statement', 'future_import_statement'];
const COMPOUND = /^(if|for|while|try|with|match)_statement$|_definition$/;
const BINDS =
  /^((assignment|for_statement|for_in_clause) left|named_expression name|(pattern_list|tuple_pattern|as_pattern_target|lambda_parameters) )/;
const ONLY_TYPES =
  /^if +(\w+\.)?TYPE_CHECKING\b|^@(\w+\.)?overload\b|^\w+ *= *(\w+\.)?(TypeVar|ParamSpec|NewType)\(|^\w+: *(\w+\.)?TypeAlias\b/;
const IDLE =
  /^(assert\b|if __name__ *==|__(all|slots|version)__\b|\w+ *= *logging\.getLogger\(|print\(.*file=sys\.stderr)/;

// The functions are looked up once, since a test may replace them.
const RECORDER = String.raw`import builtins, os
def record(key, seen=set(), env=os.environ.get, begin=os.open, write=os.write, end=os.close):
    line = key, (env("PYTEST_CURRENT_TEST") or env("REDLINE_TEST") or "").partition("::")[0]
    if line not in seen:
        seen.add(line)
        file = begin(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        write(file, ("%s\t%s\n" % line).encode())
        end(file)
builtins.__dict__.setdefault("_redline", record)`;

const isLambdaValue = ({ field, parent }: CodeNode): boolean =>
  field === 'body' && parent?.type === 'lambda';
const assignmentIn = (node: CodeNode): CodeNode | undefined =>
  node.is('expression_statement') ? node.named.find((part) => part.is('assignment')) : undefined;

function kindOf(node: CodeNode): StatementKind | undefined {
  if (node.is('decorator', 'except_clause', 'case_clause')) return 'opaque';
  if (node.is('elif_clause') || isLambdaValue(node)) return 'code';
  if (!node.isNamed || !node.parent?.is('module', 'block')) return undefined;
  const isBare = assignmentIn(node) && !assignmentIn(node)?.child('right');
  return isBare || node.is(...DEFINITIONS, ...IMPORTS) ? 'declaration' : 'code';
}

function isIgnored(node: CodeNode): boolean {
  const { type, parent, field } = node;
  if (
    field === 'type' ||
    field === 'return_type' ||
    node.is('->', 'type_parameter', 'type_alias_statement', 'pass_statement')
  )
    return true;
  if (type === ':') return Boolean(parent?.child('type'));
  if (!parent?.is('module', 'block')) return false;
  const [only, another] = node.is('expression_statement') ? node.named : [];
  const isDocstring =
    only && !another && (only.is('ellipsis') || (isString(only) && !/^\w?f/i.test(only.text)));
  return isDocstring || (ONLY_TYPES.test(node.text) && !node.child('alternative'));
}

function isInert(node: CodeNode): boolean {
  const call = node.is('expression_statement') ? node.named[0] : node;
  if (call?.is('call') && LOGS.test(call.text)) return true;
  if (node.parent?.is('module', 'block') && IDLE.test(node.text)) return true;
  const isRaised =
    node.parent?.parent?.is('raise_statement') ||
    /^[\w.]*(Error|Exception|Warning)\(/.test(node.parent?.text ?? '');
  return (
    (node.is('argument_list') && isRaised) ||
    (node.is('keyword_argument') && /^(help\w*|description|message|msg)=/.test(node.text))
  );
}

function declared(node: CodeNode): Declared | undefined {
  const isShared = !node.above((outer) => outer.is(...FUNCTIONS));
  if (node.is(...IMPORTS)) {
    const names = node.children.flatMap((part) =>
      part.field === 'name'
        ? (identifiersIn(part.child('alias') ?? part, 'identifier')[0] ?? [])
        : [],
    );
    return { names, isShared: false };
  }
  // A decorator may register its function, as that of a route does.
  if (node.is('function_definition', 'class_definition')) {
    const name = node.child('name')?.text ?? '';
    return /^__\w+__$/.test(name) ? undefined : { names: [name], isShared };
  }
  const assignment = assignmentIn(node);
  const isPure =
    !assignment?.all().some((part) => part.is('call')) &&
    !node.parent?.parent?.is('class_definition');
  const left = assignment?.child('left');
  return isPure && left?.is('identifier') ? { names: [left.text], isShared } : undefined;
}

/** A compound statement cannot follow a semicolon, so the code gets a line of its own there. */
function putBefore({ type, start, source }: CodeNode, code: string): CodeEdit {
  const indent = source.slice(source.lastIndexOf('\n', start - 1) + 1, start);
  return insertion(
    start,
    COMPOUND.test(type) ? `${code}\n${start === 0 ? '' : indent}` : `${code}; `,
  );
}

function markerOf(node: CodeNode, id: number, key: string): Marker | undefined {
  const call = `_redline("${key}.${id}")`;
  const value = isLambdaValue(node) ? node : node.is('elif_clause') && node.child('condition');
  if (value) return wrapping(value, `(${call} or (`, '))');
  if (kindOf(node) === 'opaque' || node.is('future_import_statement')) return undefined;
  return { before: putBefore(node, call) };
}

function ofReturned(outer: CodeNode): Mutant[] {
  const value = unwrapped(outer);
  if (isTruthValue(value)) return forcing(value, python);
  if (isInert(value) || value.text === 'NotImplemented') return [];
  return [replacing(value, value.is('none') ? 'True' : (otherLiteral(value) ?? 'None'), 'value')];
}

/** Without a name's first value its later uses would only crash, which shows nothing. */
function isFirstValue(node: CodeNode): boolean {
  const left = assignmentIn(node)?.child('left');
  if (!left || left.is('attribute', 'subscript')) return false;
  const scope = node.above((outer) => outer.is('function_definition'));
  const givesIt = (earlier: CodeNode): boolean =>
    earlier.end <= node.start &&
    (earlier.is('parameters')
      ? identifiersIn(earlier, 'identifier').includes(left.text)
      : assignmentIn(earlier)?.child('left')?.text === left.text);
  for (let outer = node.parent; scope && outer && outer !== scope.parent; outer = outer.parent)
    if (outer.children.some(givesIt)) return false;
  return true;
}

function mutantsOf(node: CodeNode): Mutant[] {
  const [first] = node.named;
  const deleted = {
    ...deletion(node, 'pass'),
    mayNotLoad: !node.above((outer) => outer.is(...FUNCTIONS)),
  };
  if (isLambdaValue(node)) return ofReturned(node);
  if (node.is('return_statement') && first) return ofReturned(first);
  if (node.is('return_statement', 'continue_statement'))
    return jumps(node, python) ? [deleted] : [];
  if (node.is('raise_statement')) return node.text.includes('NotImplementedError') ? [] : [deleted];
  const isEffect =
    node.is('delete_statement') || (node.is('expression_statement') && !isFirstValue(node));
  return isEffect && !drivesLoop(node, python) ? [deleted] : [];
}

export const python: Language = {
  grammars: ['python'],
  blocks: ['block'],
  functions: FUNCTIONS,
  kindOf,
  isIgnored,
  isInert,
  // A parameter is no local name, since a caller may name it too.
  variableAt({ type, field, parent }) {
    const isLabel =
      field === 'attribute' ||
      (field === 'name' && parent?.is('keyword_argument')) ||
      /parameter|global|nonlocal/.test(parent?.type.replace('lambda_parameters', '') ?? '');
    if (type !== 'identifier' || isLabel) return undefined;
    return BINDS.test(`${parent?.type} ${field}`) ? 'bound' : 'used';
  },
  declared,
  markerOf,
  recorderOf(root) {
    const first = root.named.find(
      (node) => !isIgnored(node) && !node.is('future_import_statement'),
    );
    return first
      ? [
          putBefore(
            first,
            `exec(${JSON.stringify(RECORDER)}, {"__name__": "redline", "log": ${LOG}})`,
          ),
        ]
      : [];
  },
  mutantsOf,
  isCondition: (node) =>
    hasConditionField(node) ||
    Boolean(
      node.parent?.is('if_clause') ||
        (node.parent?.is('conditional_expression') && node.parent.named[1] === node),
    ),
  forced: (_, value) => (value ? 'True' : 'False'),
  nothing: 'None',
};
