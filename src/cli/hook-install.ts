import { titleOf } from '../checks/check';
import { allOf, namesOf, reachesOut } from '../exec/grants';
import { findSandbox } from '../exec/sandbox/probe';
import { AGENTS, type AgentName } from '../hook/agents';
import { assertRepository, hookCommand, install, readTerms, uninstall } from '../hook/install';
import { Allowances } from '../host/allowances';
import { hostWithoutModel } from '../library/node-host';
import { assetPath } from '../util/assets';
import { rootDir } from '../workspace/workspace';
import { asUsage, EXIT_STATUS, interruption } from './exit';
import type { HookFlags } from './hook';
import { hasTerminal } from './prompter';
import { askAtTerminal } from './prove';
import { stderr, stdout } from './terminal';

export function installHook(name: AgentName, flags: HookFlags): Promise<number> {
  const { root, check, share, service: services, network } = flags;
  return asUsage(async () => {
    const [agent, host] = [AGENTS[name], hostWithoutModel({ root, checks: check ?? ['auto'] })];
    const site = { root: rootDir(host.workspace), home: host.home };
    assertRepository(site.root);
    const command = hookCommand(assetPath('redline.cjs'));
    const earlier = await readTerms(site);
    const keeps = !check && earlier?.checks.length;
    const { checks = [], notices = [] } = keeps
      ? { ...earlier, notices: [] }
      : ((await host.checks?.()) ?? {});
    for (const notice of notices) stderr.line(notice, 'yellow');
    if (checks.length > 0)
      stdout.line(`Whenever ${agent.title} stops after a change, Redline runs:`);
    for (const own of checks) stdout.line(`  ${titleOf(own)}`, 'cyan');

    const allowances = new Allowances(host);
    const grants = allOf(await allowances.grants(), { share, services, network });
    if (namesOf(grants).length > 0)
      stdout.line(`The checks may use: ${namesOf(grants).join(', ')}`);
    const { sandbox } = await findSandbox(host.home);
    const needsConsent = !sandbox || reachesOut(grants);
    let unsandboxed = flags.unsandboxed ?? earlier?.unsandboxed ?? false;
    if (!sandbox)
      stdout.line(
        "There is no sandbox here, so the checks run the agent's code with your rights.",
        'yellow',
      );
    if (needsConsent && !unsandboxed && hasTerminal)
      unsandboxed = await askAtTerminal(interruption(), Boolean(sandbox));
    if (needsConsent && !unsandboxed)
      stdout.line(
        'Only the checks will run. To have each line proved, install again with --unsandboxed.',
        'yellow',
      );

    const isChanged = await install(site, agent, command, { checks, unsandboxed });
    await allowances.update(({ granted }) => ({
      granted: allOf(granted, { share, services, network }),
    }));
    stdout.line(
      isChanged
        ? `Added the hook to ${agent.file}. ${agent.nextStep}`
        : `The hook is in ${agent.file} already.`,
    );
    return EXIT_STATUS.finished;
  });
}

export function uninstallHook(name: AgentName, { root }: HookFlags): Promise<number> {
  return asUsage(async () => {
    const [agent, host] = [AGENTS[name], hostWithoutModel({ root })];
    const wasThere = await uninstall({ root: rootDir(host.workspace), home: host.home }, agent);
    stdout.line(
      wasThere ? `Removed the hook from ${agent.file}.` : `${agent.file} has no hook of Redline's.`,
    );
    const granted = namesOf(await new Allowances(host).grants()).join(', ');
    if (granted)
      stdout.line(`Checks may still use ${granted}. To end that, run redline grants --withdraw.`);
    return EXIT_STATUS.finished;
  });
}
