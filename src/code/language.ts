import type { Change } from '../workspace/workspace';
import type { CodeSymbol } from './outline';

/** Lines count from 1, and columns from 0. */
export interface SourcePosition {
  path: string;
  line: number;
  column: number;
}

export interface TextEdit {
  start: Omit<SourcePosition, 'path'>;
  end: Omit<SourcePosition, 'path'>;
  text: string;
}

/** What an editor's language providers know. An empty answer means that none of them could say. */
export interface LanguageService {
  outline(path: string): Promise<CodeSymbol[]>;
  find(what: 'definition' | 'references', place: SourcePosition): Promise<SourcePosition[]>;
  /** Returns the edits for each file, without applying them. */
  rename(place: SourcePosition, newName: string): Promise<Map<string, TextEdit[]>>;
  /** Notes the errors as they are now. The function that it returns reports those that are new. */
  watchErrors(): (written: Change[], signal: AbortSignal) => Promise<string>;
}
