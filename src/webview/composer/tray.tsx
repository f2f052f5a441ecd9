import type { JSX } from 'preact';
import { plural } from '../../util/text';
import { Icon, IconButton, LinkButton, Warning } from '../controls';
import { post } from '../host';
import { Output } from '../output';
import type { ViewState } from '../protocol';
import { CheckProgress } from './check-progress';

const STEP_ICONS = { todo: 'circle-large', doing: 'arrow-circle-right', done: 'pass' };

const COPIES = {
  plain:
    'This system has no sandbox. A copy does not stop a command from using the network or changing files elsewhere, the real ones included.',
  sandboxed:
    'The sandbox keeps them from your real files. The copy is at another path, so an absolute path still reads the real ones.',
};

function Plan({ steps }: { steps: ViewState['plan'] }): JSX.Element {
  const done = steps.filter(({ status }) => status === 'done').length;
  return (
    <details class="plan" open={done < steps.length}>
      <summary>
        Plan: {done} of {steps.length} done
      </summary>
      <ul>
        {steps.map(({ text, status }) => (
          <li key={text}>
            <Icon name={STEP_ICONS[status]} label={status} />
            <span class={status}>{text}</span>
          </li>
        ))}
      </ul>
    </details>
  );
}

function Rules({ rules }: { rules: ViewState['rules'] }): JSX.Element {
  const loaded = rules.filter(({ isLoaded }) => isLoaded);
  return (
    <details class="plan">
      <summary>
        Rule files: {loaded.length} of {rules.length} loaded
      </summary>
      <ul>
        {[...loaded, ...rules.filter(({ isLoaded }) => !isLoaded)].map(
          ({ path, isLoaded, why, isFault }) => (
            <li key={path}>
              <Icon
                name={isFault ? 'warning' : isLoaded ? 'pass' : 'circle-large'}
                label={isLoaded ? 'Loaded' : 'Not loaded'}
              />
              <span>
                {path}
                {why && <span class="muted">: {why}</span>}
              </span>
            </li>
          ),
        )}
      </ul>
    </details>
  );
}

const SERVER_STATES: Record<string, string> = {
  unapproved: 'asks with your next message',
  'signed-out': 'signed out',
};

function Servers({ servers }: { servers: ViewState['servers'] }): JSX.Element {
  const running = servers.filter(({ state }) => state === 'running').length;
  return (
    <details open={servers.some(({ state }) => state === 'signed-out') || undefined}>
      <summary>
        MCP servers: {running} of {servers.length} running
      </summary>
      {servers.map(({ name, state, cause, log, tools, keepsSecrets }) => (
        <div key={name}>
          <div class="tray-row">
            <span class="grow">
              {name}:{' '}
              {state === 'running' ? plural(tools, 'tool') : (SERVER_STATES[state] ?? state)}
            </span>
            {state === 'signed-out' && (
              <LinkButton label="Sign in" onClick={() => post('signIn', { name })} />
            )}
            {keepsSecrets && (
              <IconButton
                icon="sign-out"
                label={`Sign out of ${name}`}
                onClick={() => post('signOut', { name })}
              />
            )}
            <IconButton
              icon="refresh"
              label={`Restart ${name}`}
              onClick={() => post('restartServer', { name })}
            />
          </div>
          {cause && <p class="problem">{cause}</p>}
          {log && <Output text={log} />}
        </div>
      ))}
    </details>
  );
}

function JobRow({ id, command, outputFile, ending }: ViewState['jobs'][number]): JSX.Element {
  return (
    <div class="tray-row">
      <Icon name={ending ? 'debug-disconnect' : 'server-process'} label="Background job" />
      <span class="grow">
        <code class="clipped job" title={command}>
          {command}
        </code>
        {ending && <span role="status">{ending}</span>}
      </span>
      {!ending && (
        <IconButton
          icon="open-preview"
          label="Open Preview"
          onClick={() => post('openPreview', { id })}
        />
      )}
      <IconButton
        icon="output"
        label={`Show output of job ${id}`}
        onClick={() => post('openOutput', { file: outputFile })}
      />
      <IconButton
        icon={ending ? 'close' : 'debug-stop'}
        label={`${ending ? 'Dismiss' : 'End'} job ${id}`}
        onClick={() => post('stopJob', { id })}
      />
    </div>
  );
}

/** What stays in sight above the message box while the conversation scrolls. */
export function Tray({ state }: { state: ViewState }): JSX.Element {
  return (
    <div class="tray">
      {!state.trusted && (
        <p class="tray-row">
          <span class="grow">This workspace is not trusted, so Redline only reads.</span>
          <LinkButton label="Manage" onClick={() => post('manageTrust', {})} />
        </p>
      )}
      {state.foldersLeftOut.length > 0 && (
        <p class="tray-row">
          This chat began without {state.foldersLeftOut.join(', ')}. A new chat has every folder.
        </p>
      )}
      {state.sandboxProblem && (
        <Warning
          text={`No sandbox, so only commands that a rule allows will run: ${state.sandboxProblem}`}
        />
      )}
      {state.draftsAsk && (
        <details>
          <summary>Commands run in a copy, and ask first</summary>
          {COPIES[state.draftsAsk]}
        </details>
      )}
      {state.plan.length > 0 && <Plan steps={state.plan} />}
      {state.rules.length > 0 && <Rules rules={state.rules} />}
      {state.servers.length > 0 && <Servers servers={state.servers} />}
      {state.checking && <CheckProgress key={state.checking.id} {...state.checking} />}
      {state.jobs.map((job) => (
        <JobRow key={job.id} {...job} />
      ))}
    </div>
  );
}
