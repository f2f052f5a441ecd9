import { modelConfigOf } from '../library/node-host';
import { connect } from '../model/connect';
import { describeDiagnosis, diagnose } from '../model/diagnose';
import { signatureOf } from '../model/signature';
import { BUILT_IN_TOOLS } from '../tools/all';
import { specOf } from '../tools/spec';
import type { Situation } from '../tools/tool';
import { asUsage, EXIT_STATUS, interruption } from './exit';
import { type AgentFlags, optionsOf } from './flags';
import { stdout } from './terminal';

export function tools(): number {
  const situation = {
    window: 128_000,
    compact: false,
    hasShell: true,
    hasLanguageService: false,
    patches: false,
    readOnly: false,
    drafting: true,
  };
  for (const tool of BUILT_IN_TOOLS) {
    stdout.line(signatureOf(specOf(tool, situation)), 'bold');
    const isOffered = (more: Partial<Situation>): boolean =>
      tool.isOffered?.({ ...situation, ...more }) ?? true;
    const only = isOffered({ patches: true })
      ? ' (Offered to GPT models.)'
      : isOffered({ readOnly: true })
        ? ' (In read-only mode.)'
        : ' (In the editor only.)';
    stdout.line(`  ${tool.description}${isOffered({}) ? '' : only}\n`);
  }
  return EXIT_STATUS.finished;
}

export async function diagnoseServer(flags: AgentFlags): Promise<number> {
  const model = await asUsage(() => connect(modelConfigOf(optionsOf(flags))));
  const lines = await diagnose(model, flags.contextWindow, interruption());
  stdout.line(describeDiagnosis(lines));
  return lines.every(({ ok }) => ok) ? EXIT_STATUS.finished : EXIT_STATUS.failed;
}
