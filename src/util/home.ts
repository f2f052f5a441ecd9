import envPaths from 'env-paths';

/** The folder for Redline's own state, outside an editor. */
export function defaultHome(): string {
  return process.env.REDLINE_HOME || envPaths('redline', { suffix: '' }).data;
}
