import { existsSync } from 'node:fs';
import { delimiter, join, relative, resolve } from 'node:path';
import { findRipgrep } from '../../search/ripgrep';
import type { Environment } from '../../util/environment';
import { escapeRegExp } from '../../util/text';
import type { PreparedTrees } from '../back-end';
import type { Checkout } from '../checkout';
import type { Obstacle } from '../obstacles';
import type { Command } from '../place';
import { PythonRedirect } from './python';
import { Redirect } from './redirect';

// These tools name a project's environment after the project's path.
const BY_PATH = /\b(poetry|pipenv|hatch)\b/;

const NOT_SEARCHED =
  'Without ripgrep, Redline cannot tell whether it used the real files. Install ripgrep.';

/** All that a copy needs because its path is not the checkout's own. */
export class Relocation {
  readonly redirect: Redirect;
  readonly writable: string[];
  private readonly python: PythonRedirect;

  constructor(
    private readonly checkout: Checkout,
    pairs: [real: string, copy: string][],
    private readonly folder: string,
  ) {
    this.redirect = new Redirect(checkout, pairs);
    this.python = new PythonRedirect(checkout, this.redirect, join(folder, 'python'));
    this.writable = [join(folder, 'c'), join(folder, 'python')];
  }

  async show({ text, isCheck }: Command): Promise<PreparedTrees> {
    const { redirect } = this;
    const { installUsed, pointBack } = await this.python.prepare(text);
    const ripgrep = isCheck && findRipgrep();
    const file = ripgrep && (await redirect.findMention(ripgrep));
    const doubts = (): string[] => {
      const install = isCheck && installUsed();
      const way = redirect.forth.finds(text)
        ? 'the absolute path in the command'
        : (file && `the absolute path in ${file}`) ||
          (install && `the editable install ${install}`);
      if (way) return [`It may have used the real files, through ${way}.`];
      return isCheck && !ripgrep ? [NOT_SEARCHED] : [];
    };
    const tool = BY_PATH.exec(text)?.[0];
    const hasOwnEnvironment =
      process.env.VIRTUAL_ENV || existsSync(join(this.checkout.dir, '.venv'));
    const lostEnvironment: Obstacle = () =>
      tool &&
      !hasOwnEnvironment &&
      `In a copy, ${tool} does not find the project's environment. Activate it first, or keep it in .venv.`;
    return {
      doubts,
      tidy: pointBack,
      obstacles: [(output) => this.beyondTheCopy(`${text}\n${output}`), lostEnvironment],
    };
  }

  environment(env: Environment): Environment {
    // Git must not find a repository that happens to lie above the copy.
    const ceilings = [this.folder, env.GIT_CEILING_DIRECTORIES].filter(Boolean).join(delimiter);
    return this.python.environment({
      ...this.redirect.environment(env),
      GIT_CEILING_DIRECTORIES: ceilings,
    });
  }

  /** A path that leads out of the project finds nothing beside the copy. */
  private beyondTheCopy(text: string): string | undefined {
    const { checkout, redirect } = this;
    const here = redirect.inCopy(checkout.dir) ?? '';
    const paths = new RegExp(
      `(${escapeRegExp(this.folder)}|(?<![\\w/\\\\.])\\.\\.)[\\\\/][^\\s'"\`:,)]+`,
      'g',
    );
    const real = (text.match(paths) ?? [])
      .map((path) => resolve(checkout.dir, relative(here, resolve(here, path))))
      .find((file) => !checkout.has(file) && existsSync(file));
    return (
      real &&
      `It may need ${checkout.nameOf(real)}, which lies outside the project and is not in the copy.`
    );
  }
}
