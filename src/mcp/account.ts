import { randomUUID } from 'node:crypto';
import type {
  AuthOptions,
  AuthProvider,
  OAuthClientProvider,
  OAuthDiscoveryState,
} from '@modelcontextprotocol/client';
import * as z from 'zod';
import { untilAborted } from '../util/async';
import { Problem } from '../util/errors';
import { load } from '../util/lazy/load';
import { registerKey } from '../util/secrets/known';
import { trace } from '../util/trace';
import { listenForCallback } from './callback';
import type { RemoteConfig } from './config';
import { type SecretStore, StoredSecret } from './secret-store';

const SIGN_IN_MINUTES = 10;

const Grant = z.object({
  redirectUrl: z.string(),
  client: z.looseObject({ client_id: z.string() }).optional(),
  tokens: z
    .looseObject({
      access_token: z.string(),
      token_type: z.string(),
      refresh_token: z.string().optional(),
    })
    .optional(),
});
type Grant = z.infer<typeof Grant>;

export class SignedOut extends Problem {
  constructor() {
    super('It asks you to sign in.');
  }
}

/** The user's OAuth sign-in at one server. Only `signIn` ever opens a browser. */
export class Account implements AuthProvider {
  /** What the server last said it wants. */
  challenge: Pick<AuthOptions, 'resourceMetadataUrl' | 'scope'> = {};
  isSignedIn = false;
  private readonly grant: StoredSecret<Grant>;
  private renewing: Promise<void> | undefined;

  constructor(
    private readonly config: RemoteConfig,
    secrets: SecretStore,
  ) {
    this.grant = new StoredSecret(secrets, `mcp.oauth ${config.url}`, Grant);
  }

  /** Reads the stored token each time, since another window may have renewed it. */
  async token(): Promise<string | undefined> {
    const { tokens } = (await this.grant.read()) ?? {};
    registerKey(tokens?.access_token);
    registerKey(tokens?.refresh_token);
    this.isSignedIn = tokens !== undefined;
    return tokens?.access_token;
  }

  onUnauthorized({ response }: { response: Response }): Promise<void> {
    const { resourceMetadataUrl, scope } = load('mcp').extractWWWAuthenticateParams(response);
    this.challenge = { resourceMetadataUrl, scope };
    // Requests share one renewal, since a refresh token may be good only once.
    this.renewing ??= this.renew().finally(() => {
      this.renewing = undefined;
    });
    return this.renewing;
  }

  async signIn(open: (url: string) => unknown, signal: AbortSignal): Promise<void> {
    const state = randomUUID();
    const callback = await listenForCallback(state, this.config.oauth?.callbackPort);
    const late = AbortSignal.timeout(SIGN_IN_MINUTES * 60_000);
    try {
      const provider: OAuthClientProvider = {
        ...this.provider({ redirectUrl: callback.url }),
        state: () => state,
        async redirectToAuthorization(url) {
          // The server chooses this URL, and another scheme would start a program.
          if (!/^https?:$/.test(url.protocol)) throw new Problem('Its sign-in is not a web page.');
          await open(url.href);
        },
      };
      await this.authorize(provider);
      const query = await untilAborted(callback.answer, AbortSignal.any([signal, late]));
      const authorizationCode = query.get('code');
      if (!authorizationCode) {
        const why = query.get('error_description') ?? query.get('error');
        throw new Problem(`The sign-in was refused: ${why}`);
      }
      await this.authorize(provider, { authorizationCode, iss: query.get('iss') ?? undefined });
    } catch (error) {
      if (!late.aborted) throw error;
      throw new Problem(`The sign-in was not finished in ${SIGN_IN_MINUTES} minutes. Try again.`);
    } finally {
      callback.close();
    }
  }

  async signOut(): Promise<void> {
    await this.grant.forget();
    this.isSignedIn = false;
  }

  private async renew(): Promise<void> {
    const grant = await this.grant.read();
    const isRenewed =
      grant?.tokens?.refresh_token && (await this.authorize(this.provider(grant))) === 'AUTHORIZED';
    if (!isRenewed) throw new SignedOut();
  }

  private authorize(provider: OAuthClientProvider, more?: Partial<AuthOptions>): Promise<string> {
    const { url, oauth } = this.config;
    const scope = oauth?.scopes ?? this.challenge.scope;
    return load('mcp').auth(provider, { serverUrl: url, ...this.challenge, scope, ...more });
  }

  private provider(grant: Grant): OAuthClientProvider {
    const { clientId, clientSecret } = this.config.oauth ?? {};
    let verifier = '';
    let discovery: OAuthDiscoveryState | undefined;
    return {
      redirectUrl: grant.redirectUrl,
      sdkLogger: { warn: (text) => trace('An MCP sign-in', text) },
      clientMetadata: {
        client_name: 'Redline',
        redirect_uris: [grant.redirectUrl],
        grant_types: ['authorization_code', 'refresh_token'],
        response_types: ['code'],
        token_endpoint_auth_method: clientSecret ? 'client_secret_post' : 'none',
      },
      clientInformation: () =>
        grant.client ??
        (clientId ? { client_id: clientId, client_secret: clientSecret } : undefined),
      saveClientInformation(client) {
        grant.client = client;
      },
      tokens: () => grant.tokens,
      saveTokens: (tokens) => this.grant.write(Object.assign(grant, { tokens })),
      invalidateCredentials(scope) {
        if (scope === 'all' || scope === 'client') grant.client = undefined;
        if (scope === 'all' || scope === 'tokens') grant.tokens = undefined;
      },
      redirectToAuthorization() {},
      codeVerifier: () => verifier,
      saveCodeVerifier(value) {
        verifier = value;
      },
      discoveryState: () => discovery,
      saveDiscoveryState(value) {
        discovery = value;
      },
    };
  }
}
