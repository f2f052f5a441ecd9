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
import type { ComponentChildren, JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { IconButton } from '../controls';
import { post } from '../host';

const MAX_HIGHLIGHTED_CHARS = 20_000;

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

function toElements(nodes: HighlightedNode[]): ComponentChildren {
  return nodes.map((node, index) => {
    if (node.type !== 'element') return node.type === 'text' ? node.value : null;
    return (
      <span key={index} class={[node.properties.className].flat().join(' ')}>
        {toElements(node.children)}
      </span>
    );
  });
}

function highlight(code: string, language: string): ComponentChildren {
  const canHighlight = code.length <= MAX_HIGHLIGHTED_CHARS && lowlight.registered(language);
  return canHighlight ? toElements(lowlight.highlight(language, code).children) : code;
}

export function CodeBlock({ code, language }: { code: string; language: string }): JSX.Element {
  const [copied, setCopied] = useState<string>();
  const content = useMemo(() => highlight(code, language), [code, language]);
  const copy = (): void => {
    post('copy', { text: code });
    setCopied(code);
  };
  return (
    <div class="code-block">
      <pre>
        <code>{content}</code>
      </pre>
      <IconButton icon={copied === code ? 'check' : 'copy'} label="Copy code" onClick={copy} />
    </div>
  );
}
