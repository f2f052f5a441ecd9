import { existsSync } from 'node:fs';
import { requireAsset } from '../assets';

/** The build puts this in place of the lock library's own loader, which needs its package on disk. */
export function addon(): unknown {
  // The Linux builds need glibc. With musl they would load, and crash at the first call.
  if (existsSync('/etc/alpine-release')) throw new Error('There is no build for Alpine.');
  return requireAsset('native', `${process.platform}-${process.arch}.node`);
}
