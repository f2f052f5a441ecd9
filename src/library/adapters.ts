import * as z from 'zod';
import { diffText } from '../changes/diff-text';
import type { Approver } from '../policy/approver';
import { reasonText } from '../policy/ruling';
import type { Tool } from '../tools/tool';
import { untilAborted } from '../util/async';
import { redactValue } from '../util/secrets/redact';
import type { ApprovalRequest, CustomTool } from './types';

export function callbackApprover(
  approve: (request: ApprovalRequest) => boolean | Promise<boolean>,
): Approver {
  const ask = async (request: ApprovalRequest, signal: AbortSignal): Promise<boolean> =>
    (await untilAborted(Promise.resolve(approve(redactValue(request))), signal)) === true;
  return {
    reviewsEachCall: true,
    async approve({ kind, subject, ...ruling }, signal) {
      const reason = reasonText(ruling);
      const request =
        kind === 'command'
          ? { type: kind, command: subject, reason }
          : { type: kind === 'server' ? kind : ('tool' as const), description: subject, reason };
      return { approved: await ask(request, signal) };
    },
    async review(review, signal) {
      const diff = review.files
        .map((file) => diffText(file.view(Number.POSITIVE_INFINITY)))
        .join('\n');
      if (await ask({ type: 'edit', files: review.files.map(({ path }) => path), diff }, signal)) {
        review.decideRest('accepted');
      }
      return undefined;
    },
  };
}

export function customTool(tool: CustomTool): Tool<Record<string, unknown>> {
  const { name, description, parameters, readOnly } = tool;
  return {
    name,
    description,
    parameters,
    schema: z.fromJSONSchema(parameters) as z.ZodType<Record<string, unknown>>,
    affects: readOnly ? 'read' : 'external',
    icon: 'tools',
    title: () => name,
    run: async (args, { signal }) => ({ text: String((await tool.run(args, { signal })) ?? '') }),
  };
}
