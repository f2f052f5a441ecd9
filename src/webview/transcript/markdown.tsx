import { lexer, type MarkedToken, type Token, type Tokens } from 'marked';
import { type ComponentChildren, Fragment, h, type JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { Icon } from '../controls';
import { FileLink, linkFiles, parseFileReference, parseTarget } from '../file-link';
import { CodeBlock } from './code-block';

function renderAll(tokens: Token[] = []): ComponentChildren {
  return tokens.map((token, index) => (
    <Fragment key={index}>{renderToken(token as MarkedToken)}</Fragment>
  ));
}

function renderLink({ href, tokens }: Tokens.Link): ComponentChildren {
  if (/^(https?:\/\/|mailto:)/i.test(href)) {
    return (
      <a href={href} title={href}>
        {renderAll(tokens)}
      </a>
    );
  }
  const target = parseTarget(href);
  const text = withEntities(tokens.map((token) => ('text' in token ? token.text : '')).join(''));
  return target.path ? <FileLink {...target}>{text}</FileLink> : renderAll(tokens);
}

/** Only the entity is ever parsed, and only its text is kept. */
function withEntities(text: string): string {
  return text.replace(
    /&#?\w+;/g,
    (entity) =>
      new DOMParser().parseFromString(`<p>${entity}`, 'text/html').body.textContent ?? entity,
  );
}

function renderTable({ header, rows }: Tokens.Table): ComponentChildren {
  const row = (cells: Tokens.TableCell[], tag: 'th' | 'td'): JSX.Element =>
    h('tr', null, ...cells.map((cell) => h(tag, { class: cell.align }, renderAll(cell.tokens))));
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a wide table must scroll by keyboard.
    <table tabIndex={0}>
      <thead>{row(header, 'th')}</thead>
      <tbody>{rows.map((cells) => row(cells, 'td'))}</tbody>
    </table>
  );
}

// Tokens become elements and strings, never markup. HTML and images show as their source text.
function renderToken(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case 'space':
    case 'def':
      return null;
    case 'code':
      return <CodeBlock code={token.text} language={token.lang?.split(/\s/)[0] ?? ''} />;
    case 'codespan': {
      const reference = parseFileReference(token.text);
      return (
        <code>{reference ? <FileLink {...reference}>{token.text}</FileLink> : token.text}</code>
      );
    }
    case 'heading':
      return <h2 class={`level-${token.depth}`}>{renderAll(token.tokens)}</h2>;
    case 'paragraph':
      return <p>{renderAll(token.tokens)}</p>;
    case 'blockquote':
    case 'strong':
    case 'em':
    case 'del':
      return h(token.type, null, renderAll(token.tokens));
    case 'list':
      return token.ordered ? (
        <ol start={token.start || 1}>{renderAll(token.items)}</ol>
      ) : (
        <ul>{renderAll(token.items)}</ul>
      );
    case 'list_item':
      return <li class={token.task ? 'task' : undefined}>{renderAll(token.tokens)}</li>;
    case 'checkbox':
      return (
        <Icon
          name={token.checked ? 'pass' : 'circle-large'}
          label={token.checked ? 'Done' : 'To do'}
        />
      );
    case 'table':
      return renderTable(token);
    case 'link':
      return renderLink(token);
    case 'br':
    case 'hr':
      return h(token.type, null);
    case 'escape':
      return token.text;
    case 'text':
      return token.tokens ? renderAll(token.tokens) : linkFiles(withEntities(token.text));
    default:
      return token.raw;
  }
}

/** While a reply streams, only its last block is rendered again. */
function Block({ token }: { token: Token }): ComponentChildren {
  return useMemo(() => renderToken(token as MarkedToken), [token.raw]);
}

export function Markdown({ text }: { text: string }): JSX.Element {
  const tokens = useMemo(() => lexer(text, { gfm: true, breaks: true }), [text]);
  return (
    <div class="markdown">
      {tokens.map((token, index) => (
        <Block key={index} token={token} />
      ))}
    </div>
  );
}
