import { applyPatch } from './apply-patch';
import { askUser } from './ask-user';
import { code } from './code';
import { deleteFile } from './delete-file';
import { editFile } from './edit-file';
import { executeCommand } from './execute-command';
import { explore } from './explore';
import { fetchUrl } from './fetch-url';
import { job } from './job';
import { listFiles } from './list-files';
import { moveFile } from './move-file';
import { plan } from './plan';
import { readFile } from './read-file';
import { renameSymbol } from './rename-symbol';
import { searchFiles } from './search-files';
import type { Tool } from './tool';
import { writeFile } from './write-file';

export const BUILT_IN_TOOLS: Tool[] = [
  readFile,
  listFiles,
  searchFiles,
  editFile,
  writeFile,
  executeCommand,
  moveFile,
  deleteFile,
  job,
  plan,
  code,
  renameSymbol,
  explore,
  applyPatch,
  askUser,
  fetchUrl,
];

/** A program's own tool replaces the built-in of its name. */
export function builtInsBeside(own: Tool[]): Tool[] {
  return BUILT_IN_TOOLS.filter(({ name }) => !own.some((tool) => tool.name === name));
}

/** A sub-agent gets these tools. */
export const INSPECTION_TOOLS: Tool[] = [readFile, listFiles, searchFiles, code];
