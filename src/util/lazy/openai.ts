import { OpenAI as Client } from 'openai/client';

type Build = Client['buildRequest'];

/** Posts to one path differ only in their body, so the URL and the headers are built once. */
export class OpenAI extends Client {
  private readonly built = new Map<string, ReturnType<Build>>();

  override async buildRequest({
    body,
    fetchOptions,
    ...options
  }: Parameters<Build>[0]): ReturnType<Build> {
    const built = this.built.get(options.path) ?? super.buildRequest(options);
    this.built.set(options.path, built);
    const { req, ...rest } = await built;
    return { ...rest, req: Object.assign({ body }, req, fetchOptions) };
  }
}
