import { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { Script } from 'node:vm';
import { assetPath } from '../assets';
import { sha256 } from '../hash';

const SEAL_CHARS = 64;
const WORTHWHILE_GROWTH = 1.1;

/**
 * One of the built programs, started from V8's code cache: compiling is a third of start-up.
 * Node's own `enableCompileCache` can replace this once Node 22 is required.
 */
export class Bundle {
  private readonly file: string;
  private readonly cacheFile: string;
  private readonly identity: string;
  private readonly script: Script;
  private readonly cachedBytes: number;

  constructor(name: string, home: string) {
    this.file = assetPath(`${name}.cjs`);
    this.cacheFile = join(home, 'compiled', name);
    const { ino, ctimeMs } = statSync(this.file);
    this.identity = `${this.file} ${ino} ${ctimeMs}`;
    const cachedData = this.readCache();
    const body = readFileSync(this.file, 'utf8');
    const source = `(function (module, require, __dirname, __filename) {\n${body}\n})`;
    this.script = new Script(source, { filename: this.file, lineOffset: -1, cachedData });
    this.cachedBytes = this.script.cachedDataRejected ? 0 : (cachedData?.length ?? 0);
  }

  /** Runs the bundle, and returns its exports. */
  run<Exports>(): Exports {
    const module = { exports: {} as Exports };
    const require = createRequire(this.file);
    // Each bundled file asks for Node's modules itself, which would mean hundreds of trips through
    // the loader.
    const known: Record<string, unknown> = {};
    const requireOnce = (id: string): unknown => (known[id] ??= require(id));
    this.script.runInThisContext()(module, requireOnce, dirname(this.file), this.file);
    return module.exports;
  }

  /** Call this late, since V8 compiles a function only when it first runs. */
  saveCache(): void {
    const code = this.script.createCachedData();
    if (code.length < this.cachedBytes * WORTHWHILE_GROWTH) return;
    const temporary = `${this.cacheFile}.${process.pid}`;
    try {
      mkdirSync(dirname(temporary), { recursive: true, mode: 0o700 });
      writeFileSync(temporary, Buffer.concat([Buffer.from(this.sealOf(code)), code]));
      renameSync(temporary, this.cacheFile);
    } catch {
      // Without a cache, the next start is only slower.
    }
  }

  private readCache(): Buffer | undefined {
    try {
      const stored = readFileSync(this.cacheFile);
      const code = stored.subarray(SEAL_CHARS);
      return stored.toString('latin1', 0, SEAL_CHARS) === this.sealOf(code) ? code : undefined;
    } catch {
      return undefined;
    }
  }

  /** V8 itself would run a cache that is damaged, or made from other source of the same length. */
  private sealOf(code: Buffer): string {
    return sha256(this.identity + sha256(code));
  }
}
