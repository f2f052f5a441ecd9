/**
 * Call this only in a process that Redline owns. Optimising a grammar's huge lexer costs V8 more
 * than it ever saves.
 */
export async function skipOptimising(): Promise<void> {
  const { setFlagsFromString } = await import('node:v8');
  setFlagsFromString('--no-wasm-dynamic-tiering --no-wasm-tier-up');
  // Code caches are saved at exit, and V8 accepts one only under the flags that it was saved with.
  process.prependListener('exit', () =>
    setFlagsFromString('--wasm-dynamic-tiering --wasm-tier-up'),
  );
}
