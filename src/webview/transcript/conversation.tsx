import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import { STATE_WORDS } from '../../chat/state';
import type { Item } from '../../chat/transcript';
import { judgedFiles } from '../../chat/turn-summary';
import { Button, Icon, IconButton, LinkButton } from '../controls';
import { post } from '../host';
import type { ViewState } from '../protocol';
import { AttemptsCard } from '../review/attempts-card';
import { DraftCard, LastSteps } from '../review/draft-card';
import { isOfTurn, ProofCard } from '../review/proof';
import { ChecksOffer } from './checks-offer';
import { ItemView, Notice } from './item';
import { type IndexedItem, inRuns, Looks } from './looks';
import { usePinnedScroll } from './use-pinned-scroll';

function Welcome({ protection }: Pick<ViewState, 'protection'>): JSX.Element {
  return (
    <div class="welcome">
      <h1>What should change?</h1>
      <p>
        Describe a task or ask about the code. You see every edit as a diff, and it is written only
        once you accept it.
      </p>
      {protection && <p>{protection}</p>}
    </div>
  );
}

function Activity({ state }: { state: ViewState }): JSX.Element {
  const isWaiting = state.approval ?? state.question ?? state.review;
  return (
    <p class="notice" role="status">
      {state.running && <Icon name={isWaiting ? 'bell' : 'loading'} />}
      {state.running && (isWaiting ? 'Waiting for you' : 'Working…')}
    </p>
  );
}

export function Conversation({
  state,
  items,
}: {
  state: ViewState;
  items: Map<number, Item>;
}): JSX.Element {
  const { ref, isPinned, pin, goOn } = usePinnedScroll();
  const entries = [...items].sort(([a], [b]) => a - b);
  const first = entries[0]?.[0] ?? 0;
  const last = entries.findLast(([, item]) => item.kind !== 'notice')?.[0];
  const isBusy = state.running || state.state === 'elsewhere';
  const lastRequest = entries.findLast(([, item]) => item.kind === 'user')?.[0];
  const latestWork = entries.findLast(
    ([, item]) => item.kind === 'end' && judgedFiles(item.summary).length > 0,
  )?.[0];
  useEffect(pin, [lastRequest]);
  useEffect(goOn, [items, state.review?.key, state.approval?.id, state.draft?.key]);
  const viewOf = ([index, item]: IndexedItem): JSX.Element => (
    <ItemView
      key={index}
      item={item}
      state={state}
      isLast={index === last}
      isLatestWork={index === latestWork && !state.inTurn}
    />
  );
  const runs = inRuns(entries.filter(([, item]) => item.kind !== 'tool' || !item.isJoined));
  return (
    <div class="conversation">
      <div class="scroller" ref={ref}>
        <section class="items" aria-label="Conversation">
          {entries.length === 0 && !state.running && !state.proof && (
            <Welcome protection={state.protection} />
          )}
          {first > 0 && (
            <LinkButton
              label="Show earlier"
              onClick={() => post('showEarlier', { before: first })}
            />
          )}
          {runs.flatMap((run) =>
            run.length === 1 ? (
              run.map(viewOf)
            ) : (
              <Looks key={run[0]?.[0]} run={run} isLive={state.running && !state.review}>
                {run.map(viewOf)}
              </Looks>
            ),
          )}
          {state.queued.map((text) => (
            <Notice key={text} text={`Goes to the agent at its next step: ${text}`} />
          ))}
          {state.offersPlan && !isBusy && (
            <div class="row">
              <Button
                primary
                label="Carry out this plan"
                onClick={() => post('carryOutPlan', {})}
              />
              <LinkButton label="Edit the plan" onClick={() => post('openPlan', {})} />
            </div>
          )}
          {state.state === 'elsewhere' && <Notice text={STATE_WORDS.elsewhere} />}
          {state.state === 'interrupted' && (
            <div class="row">
              <span class="muted">
                {state.isQueued ? 'This task is queued.' : 'This turn was interrupted.'}
              </span>
              <Button
                primary
                label={state.isQueued ? 'Run it now' : 'Continue'}
                onClick={() => post('resume', {})}
              />
            </div>
          )}
          {state.checksOffer && <ChecksOffer found={state.checksOffer} />}
          {state.draft && (
            <DraftCard
              draft={state.draft}
              reached={state.reached}
              verdict={state.verdict}
              proof={state.proof}
              isBusy={isBusy}
            />
          )}
          {state.proof &&
            !state.draft &&
            !state.inTurn &&
            !(latestWork !== undefined && isOfTurn(state.proof)) && (
              <ProofCard view={state.proof} verdict={state.verdict} isBusy={isBusy} />
            )}
          {state.attempts.length > 0 && <AttemptsCard attempts={state.attempts} isBusy={isBusy} />}
          {state.lastSteps.length > 0 && (
            <LastSteps
              key={JSON.stringify(state.lastSteps)}
              steps={state.lastSteps}
              isBusy={isBusy}
            />
          )}
          <Activity state={state} />
        </section>
      </div>
      {!isPinned && (
        <div class="jump">
          <IconButton icon="arrow-down" label="Jump to latest" onClick={pin} />
        </div>
      )}
    </div>
  );
}
