import { type FileState, sameState } from '../../workspace/workspace';
import type { Layer, Touched } from '../layer';

/** The files that commands have put aside, in a stash or on another branch, each with the newest such commit. */
export type Stashed = Map<string, string>;

interface StashedFile {
  state: FileState;
  /** This is the identity of the file that the stashed state stands in for. */
  instead: string | undefined;
  /** Whether a command changed the file after the stash. */
  isEdited: boolean;
}

/**
 * What `git stash` does to files stays out of the draft, or the user's uncommitted work would be
 * proposed for removal. Commands go on seeing the files so, until the stash is popped.
 */
export class Stash {
  private readonly held = new Map<string, StashedFile>();
  private stashed: Stashed = new Map();

  get files(): string[] {
    return [...this.held.keys()];
  }

  /**
   * Once a held file has changed in another way, the stash cannot be popped, so no file is held any
   * longer.
   */
  isOvertaken(layer: Layer): boolean {
    const isOvertaken = [...this.held].some(
      ([file, { instead }]) => layer.identityOf(file) !== instead,
    );
    if (isOvertaken) this.clear();
    return isOvertaken;
  }

  /** Returns the layer as commands see it. */
  over(layer: Layer): Layer {
    return layer.with([...this.held].map(([file, { state }]) => [file, state]));
  }

  /** Returns the part of what a command touched that joins the draft. */
  async sift(touched: Touched, stashed: Stashed, layer: Layer): Promise<Touched> {
    const joining: Touched = new Map();
    for (const [file, { state, isEdited }] of this.held) {
      if (stashed.has(file) || touched.has(file)) continue;
      this.held.delete(file);
      if (isEdited) joining.set(file, state);
    }
    for (const [file, state] of touched) {
      const wasHeld = this.held.delete(file);
      // After `git stash apply` the stash is still there, but its files are ordinary again.
      const isNew = stashed.get(file) !== this.stashed.get(file);
      if (state instanceof Error || !stashed.has(file) || !(wasHeld || isNew)) {
        joining.set(file, state);
      } else if (!sameState(state, await layer.stateOf(file).catch(() => state))) {
        this.held.set(file, { state, instead: layer.identityOf(file), isEdited: wasHeld });
      }
    }
    this.stashed = stashed;
    return joining;
  }

  clear(): void {
    this.held.clear();
  }
}
