import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import type { Range } from '../secrets/known';
import { isDistinctive, USER_IN_URL } from '../secrets/values';

// The rules that are left out read files, take orders from the text, or report a key's lines as
// one.
const LEFT_OUT = /-(gcp|filter-comments|privatekey)$/;
// Secretlint has rules for Stripe, Google, GitLab, Hugging Face and JWT only in versions for Node 22, if at all.
const OTHER_TOKENS =
  /(?<![\w-])(?:[sr]k_live_[A-Za-z\d]{20,250}|AIza[\w-]{35}|glpat-[\w.-]{20,250}|hf_[A-Za-z]{34}|eyJ[\w-]{10,2000}\.eyJ[\w-]{10,4000}\.[\w-]{20,2000})/g;

interface DetectorMessage {
  message: { KEY?: string };
  range: Range;
}

const reports: DetectorMessage[] = [];
// Secretlint's own runner is asynchronous, but a log is written synchronously, so its rules run on
// this minimal context.
const context = {
  createTranslator: () => (_: string, found: DetectorMessage['message']) => found,
  report: (report: DetectorMessage) => reports.push(report),
};
const scanners = rules
  .filter(({ meta }) => !LEFT_OUT.test(meta.id))
  .map((rule) => rule.create(context as never, {}));

/** In a URL, only the password is secret. */
function secretIn(found: string): Range | undefined {
  const [address] = found.matchAll(USER_IN_URL);
  if (!address) return [0, found.length];
  const [, user = '', password = ''] = address;
  const start = address.index + '://'.length;
  if (password === 'x-oauth-basic') return [start, start + user.length];
  const at = start + user.length + 1;
  // A password with other characters could be code, which a mark would hide from whoever approves
  // it.
  const isPlain = /^[\w.~%+=!*#^-]+$/.test(password);
  return isPlain && isDistinctive(password) ? [at, at + password.length] : undefined;
}

/** Finds tokens by their form, whether or not they are known. */
export function findTokens(text: string): Range[] {
  // In JSON, the letter of an escaped line break would join the token after it.
  const content = text.replace(/\\[nrt]/g, '  ');
  for (const scanner of scanners) void scanner.file?.({ content, filePath: '' } as never);
  const reported = reports.splice(0).flatMap(({ message, range }): Range[] => {
    // One rule's range starts at the key's name.
    const found = message.KEY ?? content.slice(...range);
    const [at, secret] = [content.indexOf(found, range[0]), secretIn(found)];
    return secret && at !== -1 ? [[at + secret[0], at + secret[1]]] : [];
  });
  const others = [...content.matchAll(OTHER_TOKENS)];
  return [
    ...reported,
    ...others.map(({ index, 0: token }): Range => [index, index + token.length]),
  ];
}
