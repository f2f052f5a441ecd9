const MODIFIERS = ['Shift', 'Control', 'Alt', 'Meta'];

/** The editor hears the second key of a Ctrl+K chord too late to keep it from being typed here. */
export function keepChordsOutOfFields(): void {
  const isMac = navigator.userAgent.includes('Macintosh');
  let isInChord = false;
  window.addEventListener('blur', () => {
    isInChord = false;
  });
  window.addEventListener('keydown', (event) => {
    if (MODIFIERS.includes(event.key)) return;
    if (isInChord) event.preventDefault();
    isInChord = !isInChord && event.key === 'k' && (isMac ? event.metaKey : event.ctrlKey);
  });
}
