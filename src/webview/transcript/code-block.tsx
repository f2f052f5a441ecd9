import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { coloured } from '../colours';
import { IconButton } from '../controls';
import { post } from '../host';

export function CodeBlock({ code, language }: { code: string; language: string }): JSX.Element {
  const [copied, setCopied] = useState<string>();
  const content = useMemo(
    () =>
      coloured(code, language).map(({ text, style }, index) =>
        style ? (
          <span key={index} class={style}>
            {text}
          </span>
        ) : (
          text
        ),
      ),
    [code, language],
  );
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
