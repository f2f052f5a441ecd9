import type { Site } from '../web/site';
import type { Policy } from './policy';
import { allowedBy, type Ruling } from './ruling';

/** This rule allows every host outside the user's own network. */
const ANY_SITE = 'fetch_url';

/** A rule for a name that looks public does not hold once that name leads to a local address. */
export function ruleFor({ host, local }: Site): string {
  return `${ANY_SITE} ${host}${local === 'by-address' ? ' local' : ''}`;
}

export function judgeSite(site: Site, { mode, allow, answers }: Policy): Ruling {
  if (mode === 'restricted') {
    return { action: 'deny', rule: 'restricted', reason: 'Restricted mode does not use the web.' };
  }
  const rules = site.local ? [ruleFor(site)] : [ruleFor(site), ANY_SITE];
  const allowing = rules.find((rule) => allow.includes(rule));
  if (allowing) return allowedBy(allowing);
  const where = site.local ? `${site.host} is on your own machine or network. ` : '';
  return {
    action: site.local || mode === 'read-only' ? 'ask-person' : 'ask',
    rule: site.local ? 'local-site' : 'site',
    reason:
      where +
      (answers === 'person'
        ? `A yes lets this chat fetch any page of ${site.host}.`
        : `The rule "${ruleFor(site)}" allows it.`),
    allowRules: [ruleFor(site)],
  };
}
