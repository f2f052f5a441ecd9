import type { ComponentChildren, JSX } from 'preact';
import { post } from './host';
import { useOpens } from './links';

interface FileReference {
  path: string;
  line?: number;
}

const REFERENCE = /^([\p{L}\p{N}_./@-]+\.([a-z]\w{0,7}))(?:(?::|#L)(\d+)(?:[-:]L?\d+)?)?$/u;
// Without a folder or a line, `user.name` is more likely code than a file.
const FILE_ENDINGS =
  /^([cm]?[jt]sx?|py|go|rs|java|rb|php|cs|c|h|cpp|css|html|md|json|ya?ml|toml|sh|sql|txt)$/;
const IN_PROSE = /(?<![\w./@-])([\w./@-]+\.[a-z]\w{0,7}:\d+)/;

export function parseFileReference(text: string): FileReference | undefined {
  const [, path, ending = '', line] = (text.length < 300 && REFERENCE.exec(text)) || [];
  if (!path || !(line || path.includes('/') || FILE_ENDINGS.test(ending))) return undefined;
  return { path, line: line ? Number(line) : undefined };
}

/** Parses the target of a Markdown link, which need not look like a file. */
export function parseTarget(href: string): FileReference {
  const [, written = '', line] =
    /^(?:file:\/\/)?(.*?)(?:(?::|#L)(\d+)[-:L\d]*|#.*)?$/s.exec(href) ?? [];
  const path = written.replace(
    /(%[\da-f]{2})+/gi,
    (code) => new URLSearchParams(`x=${code}`).get('x') ?? code,
  );
  return { path, line: line ? Number(line) : undefined };
}

/** The link is shown as plain text unless the host has a file for it. */
export function FileLink({
  path,
  line,
  children,
}: FileReference & { children: ComponentChildren }): JSX.Element {
  if (!useOpens(path)) return <span>{children}</span>;
  return (
    <button type="button" class="link file-link" onClick={() => post('openFile', { path, line })}>
      {children}
    </button>
  );
}

/** Links each `path:line` in plain text. */
export function linkFiles(text: string): ComponentChildren {
  return text.split(IN_PROSE).map((part, index) => {
    const reference = index % 2 === 1 && parseFileReference(part);
    return reference ? (
      <FileLink key={index} {...reference}>
        {part}
      </FileLink>
    ) : (
      part
    );
  });
}
