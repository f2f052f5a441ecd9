import type { Situation, Tool } from '../tools/tool';
import { uniqueBy } from '../util/lists';
import type { ContextWindow } from './context-window';
import type { Toolbox } from './toolbox';

const MAX_COMPACT_WINDOW = 16_384;

/** The window and the mode may change during a turn, and the other conditions stay fixed. */
interface Conditions
  extends Pick<
    Situation,
    'hasShell' | 'hasLanguageService' | 'patches' | 'drafting' | 'inBackground' | 'hasShared'
  > {
  window: ContextWindow;
  isReadOnly(): boolean;
}

/** The tools of one turn, and which of them the model is offered at each step. */
export class Toolset {
  constructor(
    private readonly own: Tool[],
    /** A server's tools join as soon as the server is up. */
    readonly toolbox: Toolbox,
    private readonly conditions: Conditions,
  ) {}

  get situation(): Situation {
    const {
      window: { size },
      isReadOnly,
      ...rest
    } = this.conditions;
    return { ...rest, window: size, compact: size <= MAX_COMPACT_WINDOW, readOnly: isReadOnly() };
  }

  get offered(): Tool[] {
    const { situation } = this;
    return uniqueBy(this.all, ({ name }) => name)
      .filter(({ affects }) => !situation.readOnly || affects === 'read')
      .filter((tool) => tool.isOffered?.(situation) ?? true);
  }

  /** A tool can be called even if it is not offered. */
  named(name: string): Tool | undefined {
    return this.all.find((tool) => tool.name === name);
  }

  /** Gives a helper's tools, which can only read. */
  forReading(tools: Tool[], toolbox: Toolbox): Toolset {
    return new Toolset(tools, toolbox, { ...this.conditions, isReadOnly: () => true });
  }

  private get all(): Tool[] {
    return [...this.own, ...this.toolbox.tools(this.conditions.window.size)];
  }
}
