import Anser from 'anser';
import type { JSX } from 'preact';
import stripAnsi from 'strip-ansi';

// Only colour is kept. Links, titles and cursor movement are dropped before Anser sees them.
const COLOUR_CODE = new RegExp(`(${String.fromCharCode(27)}\\[[\\d;]*m)`);

export function Output({ text }: { text: string }): JSX.Element {
  const coloursOnly = text
    .trimEnd()
    .split(COLOUR_CODE)
    .map((part, index) => (index % 2 === 1 ? part : stripAnsi(part)));
  const parts = Anser.ansiToJson(coloursOnly.join(''), { use_classes: true, remove_empty: true });
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
    <pre class="output" tabIndex={0}>
      <code>
        {parts.map(({ content, fg, decorations }, index) => (
          <span key={index} class={[fg, ...decorations.map((name) => `ansi-${name}`)].join(' ')}>
            {content}
          </span>
        ))}
      </code>
    </pre>
  );
}
