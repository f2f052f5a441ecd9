export { applyEdits, findNodeAtLocation, modify, parse, parseTree } from 'jsonc-parser';
