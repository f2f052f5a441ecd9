import bash from 'highlight.js/lib/languages/bash';
import cpp from 'highlight.js/lib/languages/cpp';
import csharp from 'highlight.js/lib/languages/csharp';
import css from 'highlight.js/lib/languages/css';
import diff from 'highlight.js/lib/languages/diff';
import go from 'highlight.js/lib/languages/go';
import java from 'highlight.js/lib/languages/java';
import javascript from 'highlight.js/lib/languages/javascript';
import json from 'highlight.js/lib/languages/json';
import python from 'highlight.js/lib/languages/python';
import ruby from 'highlight.js/lib/languages/ruby';
import rust from 'highlight.js/lib/languages/rust';
import sql from 'highlight.js/lib/languages/sql';
import typescript from 'highlight.js/lib/languages/typescript';
import xml from 'highlight.js/lib/languages/xml';
import yaml from 'highlight.js/lib/languages/yaml';
import { createLowlight } from 'lowlight';

const MAX_COLOURED_CHARS = 20_000;

const lowlight = createLowlight({
  bash,
  cpp,
  csharp,
  css,
  diff,
  go,
  java,
  javascript,
  json,
  python,
  ruby,
  rust,
  sql,
  typescript,
  xml,
  yaml,
});
lowlight.registerAlias({ cpp: ['c'] });

type HighlightedNode = ReturnType<typeof lowlight.highlight>['children'][number];

/** A run of code in one colour, which `style` names. */
export interface Piece {
  text: string;
  style?: string;
}

function piecesOf(nodes: HighlightedNode[], style?: string): Piece[] {
  return nodes.flatMap((node) => {
    if (node.type === 'element')
      return piecesOf(node.children, [node.properties.className].flat().join(' '));
    return node.type === 'text' ? { text: node.value, style } : [];
  });
}

/** `language` is a language's name, or the ending of a file. */
export function coloured(code: string, language: string): Piece[] {
  const canColour = code.length <= MAX_COLOURED_CHARS && lowlight.registered(language);
  return canColour ? piecesOf(lowlight.highlight(language, code).children) : [{ text: code }];
}

/** Lines are coloured together, since a string or a comment may span several. */
export function colouredLines(lines: string[], language: string): Piece[][] {
  const result: Piece[][] = [[]];
  for (const { text, style } of coloured(lines.join('\n'), language)) {
    for (const [index, part] of text.split('\n').entries()) {
      if (index > 0) result.push([]);
      result.at(-1)?.push({ text: part, style });
    }
  }
  return result.slice(0, lines.length);
}
