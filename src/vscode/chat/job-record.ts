import type { Chat } from '../../chat/chat';
import type { Jobs } from '../../exec/process/jobs';
import { isRunning } from '../../util/pid-lock';
import { oneLine } from '../../util/text';
import { trace } from '../../util/trace';

/** Logs a chat's background jobs, so that every window shows them, and their end with the editor is told. */
export class JobRecord {
  /** Call this before the jobs end with the window. */
  readonly dispose: () => void;
  private isDisposed = false;
  private recorded: string[] = [];

  constructor(
    private readonly chat: Chat,
    private readonly jobs: Jobs,
  ) {
    const stops = [jobs.changed, chat.onEvent].map((source) =>
      source.add(() => queueMicrotask(this.record)),
    );
    this.dispose = () => {
      this.isDisposed = true;
      for (const stop of stops) stop();
    };
  }

  tellOfEnded(): void {
    const { chat } = this;
    const { pid = 0, commands = [] } = chat.ledger.jobs ?? {};
    const goOn = pid === process.pid ? this.recorded.length > 0 : isRunning(pid);
    if (commands.length === 0 || goOn) return;
    chat.emit({ type: 'jobs', pid, commands: [] });
    const names = commands.map((command) => oneLine(command, 200)).join(', ');
    chat.tellUser(`This ended when its window was closed or reloaded: ${names}`);
    chat.tellModel(`These jobs have ended with the editor: ${names}`);
  }

  private readonly record = (): void => {
    const commands = this.jobs.running.flatMap((job) => (job.isBackground ? job.command : []));
    if (this.isDisposed || commands.join('\0') === this.recorded.join('\0')) return;
    try {
      this.chat.emit({ type: 'jobs', pid: process.pid, commands });
      this.recorded = commands;
    } catch (error) {
      trace('Logging the jobs', error);
    }
  };
}
