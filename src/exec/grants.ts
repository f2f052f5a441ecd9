import { z } from 'zod';

const LOCAL = /^(localhost|127(\.\d{1,3}){3}|\[::1\]):([1-9]\d{0,4})$/;

export const Service = z
  .string()
  .refine(
    (text) => Number(LOCAL.exec(text)?.[3]) < 65_536,
    'Give a port of this machine, such as localhost:5432.',
  );

/** What a sandboxed run may use beyond the project. */
export const Grants = z.lazy(() =>
  z.object({
    /** These hidden files are named by their paths from the first root. */
    share: z.array(z.string()).default([]),
    services: z.array(Service).default([]),
    network: z.boolean().default(false),
  }),
);
export type Grants = z.infer<typeof Grants>;

export const NO_GRANTS: Grants = { share: [], services: [], network: false };

export function allOf(...grants: Partial<Grants>[]): Grants {
  return {
    share: [...new Set(grants.flatMap(({ share = [] }) => share))],
    services: [...new Set(grants.flatMap(({ services = [] }) => services))],
    network: grants.some(({ network }) => network),
  };
}

export function less(wanted: Grants, given: Grants): Grants {
  return {
    share: wanted.share.filter((name) => !given.share.includes(name)),
    services: wanted.services.filter((name) => !given.services.includes(name)),
    network: wanted.network && !given.network,
  };
}

export function namesOf({ share, services, network }: Grants): string[] {
  return [...share, ...services, ...(network ? ['the network'] : [])];
}

export function flagsFor({ share, services, network }: Grants): string {
  return [
    ...share.map((name) => `--share ${name}`),
    ...services.map((name) => `--service ${name}`),
    ...(network ? ['--network'] : []),
  ].join(' ');
}

export function addressOf(service: string): { host: string; port: number } {
  const [, host = '', , port] = LOCAL.exec(service) ?? [];
  return { host: host.replace(/[[\]]/g, ''), port: Number(port) };
}

/** Whether a run with these grants can act on anything outside the sandbox. */
export function reachesOut({ services, network }: Grants): boolean {
  return services.length > 0 || network;
}
