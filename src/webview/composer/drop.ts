import { useEffect, useState } from 'preact/hooks';
import { post } from '../host';

const MAX_BYTES = 5_000_000;
// The editor's own list has every file that is dragged, and the standard one only the first.
const URI_LISTS = ['application/vnd.code.uri-list', 'text/uri-list'];

function attach(file: File): void {
  const { name } = file;
  const reader = new FileReader();
  reader.onload = () =>
    post('attachFile', { name, base64: String(reader.result).split(',')[1] ?? '' });
  // The host tells the user why a file without content is not attached.
  reader.onerror = () => post('attachFile', { name });
  if (file.size > MAX_BYTES) post('attachFile', { name });
  else reader.readAsDataURL(file);
}

export function attachPasted(event: ClipboardEvent): void {
  const files = [...(event.clipboardData?.files ?? [])];
  if (files.length > 0) event.preventDefault();
  files.forEach(attach);
}

/**
 * Attaches what is dropped anywhere on the page. Returns true while something is dragged over it.
 */
export function useDrop(): boolean {
  const [isDropping, setDropping] = useState(false);
  useEffect(() => {
    const takes = ({ dataTransfer }: DragEvent): boolean =>
      ['Files', ...URI_LISTS].some((type) => dataTransfer?.types.includes(type));
    // Unless drag events are handled, the editor takes the drag for itself.
    const hold = (event: DragEvent): void => {
      if (!takes(event)) return;
      event.preventDefault();
      event.stopPropagation();
      setDropping(true);
    };
    const page = document.documentElement;
    page.ondragenter = hold;
    page.ondragover = hold;
    page.ondragleave = () => setDropping(false);
    page.ondrop = (event) => {
      setDropping(false);
      if (!takes(event) || !event.dataTransfer) return;
      event.preventDefault();
      const { files } = event.dataTransfer;
      const list = URI_LISTS.map((type) => event.dataTransfer?.getData(type)).find(Boolean) ?? '';
      const uris = list.split(/\r?\n/).filter((line) => line && !line.startsWith('#'));
      if (files.length > 0) [...files].forEach(attach);
      else post('attachUris', { uris });
    };
  }, []);
  return isDropping;
}
