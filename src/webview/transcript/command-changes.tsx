import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { ToolItem } from '../../chat/transcript';
import { plural } from '../../util/text';
import { Button, LinkButton, Warning } from '../controls';
import { FileLink } from '../file-link';
import { post } from '../host';

const MAX_LISTED_FILES = 12;

/**
 * Another program may have changed a file meanwhile, so reverting asks which files to take back.
 */
export function CommandChanges({
  item,
  canRevert,
}: {
  item: ToolItem;
  canRevert: boolean;
}): JSX.Element | null {
  const [chosen, setChosen] = useState<string[]>();
  const { changed, checkpoint: seq } = item;
  if (!changed || seq === undefined) return null;
  const { paths, alsoSaved, uncovered, beyondRewind } = changed;
  const all = [...alsoSaved, ...paths];
  const reverted = all.filter((_, index) => item.fates?.[index] === 'reverted');
  const toggle = (path: string) => () =>
    setChosen(
      chosen?.includes(path) ? chosen.filter((other) => other !== path) : [...(chosen ?? []), path],
    );
  const revert = (): void => {
    post('revertEdit', { seq, paths: chosen });
    setChosen(undefined);
  };
  return (
    <section aria-label="Changed by this command">
      {alsoSaved.length > 0 && (
        <Warning
          text={`You or another chat saved ${alsoSaved.join(', ')} while it ran. Redline cannot tell whose change is whose.`}
        />
      )}
      {uncovered.length > 0 && (
        <Warning text={`It also changed ${uncovered.join(', ')}, which cannot be reverted.`} />
      )}
      {beyondRewind && <Warning text={beyondRewind} />}
      <div class="padded" hidden={all.length === 0}>
        {all.slice(0, chosen ? undefined : MAX_LISTED_FILES).map((path) => (
          <div key={path} class="option">
            {chosen && (
              <input
                type="checkbox"
                aria-label={`Revert ${path}`}
                checked={chosen.includes(path)}
                onChange={toggle(path)}
              />
            )}
            <FileLink path={path}>{path}</FileLink>
            {reverted.includes(path) && <span class="muted">reverted</span>}
          </div>
        ))}
      </div>
      {chosen ? (
        <div class="actions">
          <Button
            primary
            label={`Revert ${plural(chosen.length, 'file')}`}
            disabled={!canRevert || chosen.length === 0}
            onClick={revert}
          />
          <Button label="Cancel" onClick={() => setChosen(undefined)} />
        </div>
      ) : (
        all.length > 0 && (
          <div class="card-footer">
            <span class="grow">
              {plural(all.length, 'file')} changed
              {reverted.length > 0 && `, ${reverted.length} reverted`}
            </span>
            {canRevert && reverted.length < all.length && (
              <LinkButton
                label="Revert…"
                onClick={() => setChosen(paths.filter((path) => !reverted.includes(path)))}
              />
            )}
          </div>
        )
      )}
    </section>
  );
}
