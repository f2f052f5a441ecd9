import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { Icon, IconButton } from '../controls';
import { post } from '../host';

/**
 * Give this component a key that changes with the check, since it counts from when it is first
 * shown.
 */
export function CheckProgress({ title, ms }: { title: string; ms: number }): JSX.Element {
  // The host's clock may be on another machine.
  const [start] = useState(() => Date.now() - ms);
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return (
    <div class="tray-row">
      <Icon name="loading" label="Checking" />
      <code class="grow clipped" title={title}>
        {title}
      </code>
      <span class="muted figure">{Math.max(0, Math.round((now - start) / 1000))} s</span>
      <IconButton icon="debug-stop" label="End this check" onClick={() => post('stopCheck', {})} />
    </div>
  );
}
