import type { CodeNode } from '../../code/code-tree';

/** Puts `text` in place of the characters from `start` to `end`. */
export interface CodeEdit {
  start: number;
  end: number;
  text: string;
}

/** A small fault that is put into a statement, to see whether a test notices it. */
export interface Mutant extends CodeEdit {
  /** The mutant is about this part, and is tried only if the part has changed. */
  focus: Pick<CodeNode, 'start' | 'end'>;
  /** An `edit` is tried only in a statement that was there before, and `former` is its old text. */
  kind: 'decision' | 'value' | 'deletion' | 'edit' | 'former';
  /** Other code may not load with this mutant, which then shows only that the statement is used. */
  mayNotLoad?: boolean;
}

/** The text that makes a statement record that it runs. */
export interface Marker {
  before?: CodeEdit;
  after?: CodeEdit;
}

/**
 * A `declaration` names something and does nothing. An `opaque` statement does something that no
 * mutant can try, such as a decorator. `tests` are those that lie among the code.
 */
export type StatementKind = 'code' | 'declaration' | 'opaque' | 'tests';

/** What a declaration names, and whether other files could refer to that. */
export interface Declared {
  names: string[];
  isShared: boolean;
}

/** What the markers of one file write: `<key>.<id>`, and after a tab the group of the running test. */
export interface Recording {
  key: string;
  count: number;
}

/** Stands in a recorder for the path of its log, as a string in double quotes. */
export const LOG = '\0log\0';

/** All that proof knows of one language. */
export interface Language {
  grammars: string[];
  /** Nodes of these types hold statements, and mean nothing themselves. */
  blocks: string[];
  functions: string[];
  kindOf(node: CodeNode): StatementKind | undefined;
  /** Whether the node has no bearing on what runs, as a type or a docstring has none. */
  isIgnored(node: CodeNode): boolean;
  /** Whether the node is not worth altering, as logging and the wording of a message are not. */
  isInert(node: CodeNode): boolean;
  /** Says whether an identifier is a variable, and whether that is where a local one gets its name. */
  variableAt(node: CodeNode): 'bound' | 'used' | undefined;
  declared(statement: CodeNode): Declared | undefined;

  /** Returns nothing where no code can be added, as in a constant. */
  markerOf(statement: CodeNode, id: number, key: string): Marker | undefined;
  /** Adds what the file's markers call. */
  recorderOf(root: CodeNode, recording: Recording): CodeEdit[];

  /** Returns the mutants of the statement as a whole. Those of its expressions are added to them. */
  mutantsOf(statement: CodeNode): Mutant[];
  isCondition(node: CodeNode): boolean;
  /** Returns a condition that always has this value, and that compiles in place of the node. */
  forced(condition: CodeNode, value: boolean): string;
  /** In a language that has one, this value can stand in for any other. */
  nothing?: string;
}

export function insertion(at: number, text: string): CodeEdit {
  return { start: at, end: at, text };
}

export function wrapping({ start, end }: CodeNode, before: string, after: string): Marker {
  return { before: insertion(start, before), after: insertion(end, after) };
}

export function replacing(
  { start, end }: CodeNode,
  text: string,
  kind: Mutant['kind'],
  focus: Mutant['focus'] = { start, end },
): Mutant {
  return { start, end, text, kind, focus: { start: focus.start, end: focus.end } };
}

/** Matches the start of a call that only logs, in any of the languages. */
export const LOGS =
  /^([\w.()]*\.)?_*(\w*(log|logger|logging)|console|debug|tracing|warnings)(\(\))?(\.|::)\w+!?\s*\(|^(debug|log|warn|deprecate)\w*\(/i;
