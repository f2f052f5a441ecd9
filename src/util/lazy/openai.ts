import { OpenAI as Client } from 'openai/client';

type Build = Client['buildRequest'];

/** The client, without the work that it would repeat or waste at every step. */
export class OpenAI extends Client {
  private readonly built = new Map<string, Awaited<ReturnType<Build>>>();

  /** Posts to one path differ only in their body, so the URL and the headers are built once. */
  override async buildRequest(options: Parameters<Build>[0]): ReturnType<Build> {
    const { path, body, fetchOptions } = options;
    const built = this.built.get(path) ?? (await this.buildWithoutBody(options));
    this.built.set(path, built);
    return { ...built, req: Object.assign({ body }, built.req, fetchOptions) };
  }

  /** Deadlines and Stop belong to the transport. */
  override fetchWithTimeout(url: string, init: RequestInit | undefined): Promise<Response> {
    return (this._options.fetch as typeof fetch)(url, init);
  }

  private async buildWithoutBody(options: Parameters<Build>[0]): ReturnType<Build> {
    const built = await super.buildRequest({ ...options, body: null, fetchOptions: {} });
    // The others are not sent, but each would be formatted for a log that is off.
    const { headers } = built.req;
    for (const [name] of headers) if (name !== 'accept') headers.delete(name);
    return built;
  }
}
