import { followed, type LineMap, lineMap } from '../../proof/follow';
import type { Proof } from '../../proof/proof';
import type { ProvedTexts } from '../../proof/proved-texts';
import { toLf } from '../../text/lines';
import type { ProofView } from '../../webview/protocol';
import type { OpenChat } from '../chat/open-chat';

type ProvedFile = ProvedTexts['files'][number];

const maps = new WeakMap<
  ProvedFile,
  { source: unknown; version: number | undefined; map: LineMap | undefined }
>();
const moved = new WeakMap<Proof, { maps: (LineMap | undefined)[]; proof: Proof }>();

/** Maps a file's proved lines to its proposal or its open document. Returns undefined if that has not changed. */
function mapOf({ session, host }: OpenChat, { of }: Proof, file: ProvedFile): LineMap | undefined {
  const proposed = of === 'draft' ? session.draft.review?.file(file.path) : undefined;
  const document = of === 'files' ? host.workspace.documentOf(file.path) : undefined;
  const [source, version] = [proposed ?? document, document?.version];
  const known = maps.get(file);
  if (known && known.source === source && known.version === version) return known.map;
  const now = toLf(proposed?.after.join('') ?? document?.getText() ?? file.after);
  const map = now === file.after ? undefined : lineMap(file.after, now);
  maps.set(file, { source, version, map });
  return map;
}

/** Gives the proof that belongs with what the chat shows, with its lines where the user now sees them. */
export function proofView(open: OpenChat): ProofView | undefined {
  const { prover, draft, chat } = open.session;
  const { isRunning, proof: last, files = [] } = prover;
  const isOfShown =
    last?.of === (draft.exists ? 'draft' : 'files') &&
    (last.since === undefined || last.since === chat.ledger.workStart);
  if (!last || !isOfShown)
    return isRunning ? { proof: undefined, isRunning, isCurrent: false } : undefined;

  const byPath = new Map(files.map((file) => [file.path, mapOf(open, last, file)]));
  const now = [...byPath.values()];
  let known = moved.get(last);
  if (
    !known ||
    known.maps.length !== now.length ||
    known.maps.some((map, index) => map !== now[index])
  ) {
    known = { maps: now, proof: followed(last, (path) => byPath.get(path)) };
    moved.set(last, known);
  }
  const isTypedIn = last.of === 'files' && now.some(Boolean);
  const isCurrent =
    open.hasLooked && prover.isCurrent && !isTypedIn && (prover.isUnderWay || !isRunning);
  return { proof: known.proof, isRunning, isCurrent };
}
