import type { ModelConfig } from './config';
import type { Post } from './endpoint';
import type { ModelRequest } from './model';
import type { Quirks } from './quirks';

/** One model at one server, over one protocol. */
export interface Connection {
  config: ModelConfig;
  quirks: Quirks;
  /** This names the provider at the base URL, if it is a known one. */
  host: string | undefined;
  /** Marks the replays that belong to this connection. */
  provider: string;
}

/** Says what to post for a request, and how to read the answer. */
export type Protocol = (request: ModelRequest, connection: Connection) => Post;
