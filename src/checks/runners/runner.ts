import * as z from 'zod';
import type { Environment } from '../../util/environment';
import type { FoundCheck, ProjectFolder } from '../find/folder';
import type { Setting } from '../settings';

/** How one test ended, in its runner's words. */
export const TestResult = z.lazy(() =>
  z.object({
    name: z.string(),
    /** `unloaded` stands for a file or a package whose tests could not begin. */
    status: z.enum(['passed', 'failed', 'skipped', 'unloaded']),
    file: z.string().nullish(),
    line: z.number().nullish(),
    message: z.string().nullish(),
    /** This text, such as a stack, names the places where the test failed. */
    trace: z.string().nullish(),
    /** The file declares no test, and its runner counts the whole of it as one. */
    isBare: z.boolean().optional(),
    /** The test ran out of time or was killed, and so found nothing. */
    isCutShort: z.boolean().optional(),
    /** The runner can leave the test out only with its group, which by default is its file. */
    group: z.string().optional(),
  }),
);
export type TestResult = z.infer<typeof TestResult>;

/** Reads a file's text by its path below the first root. Returns undefined if there is none. */
export type ReadText = (path: string) => Promise<string | undefined>;

/** A test file, by its path below the first root. */
export interface TestFile {
  path: string;
  text: string;
}

/** Which groups of tests a run is for. The hooks see to it, and one that cannot only runs more. */
export interface Selection {
  skipped: string[];
  /** Names the groups that are left, where no other is wanted. */
  only?: string[];
  /** The run is to end at its first failure, or else to go on whatever the project's settings say. */
  bails: boolean;
  /** A runner may keep here what it has compiled, if it knows each file by its content. */
  cache?: string;
}

/** All that Redline knows of one test runner. */
export interface Runner {
  /** Users read this name, and the runner's reports are filed under it. */
  name: string;
  /** The pattern is tested against the program's name and its arguments. */
  call: RegExp;
  settings: Setting[];
  /** Finds the runner in a project that has no script for it. */
  find?(folder: ProjectFolder): FoundCheck | undefined;
  /** Matches the files that the runner itself takes for tests, or for what serves them. */
  serves?: RegExp;
  /** Whether a file holds a test, for a runner whose report names no file. */
  declares?(file: TestFile, test: { name: string; group: string }): boolean;
  /** No group of tests sees what another has left in memory. */
  isolatesGroups?: boolean;
  /** In the code under test, this JavaScript gives the running test's file. */
  currentTest?: string;

  /** This code runs at the start of each Node process, with the helpers of `node-hook.ts`. */
  inNode?: string;
  /** This code runs at the start of each Python process, with the helpers of `python-hook.ts`. */
  inPython?: string;
  /** These shell scripts stand in for programs on PATH, with the helpers of `wrapper.ts`. */
  wrappers?: Record<string, string>;
  /** These files are written to the hooks' folder. */
  files?: Record<string, string>;
  /** Gives the options that are added to each of these variables. `report` is a path without its ending. */
  options?(run: { hooks: string; report: string; selection?: Selection }): Environment;
  /** Gives the variables to set for a check that is known to start this runner. */
  variables?(hooks: string, env: Environment): Environment;
  /** Matches the paths of the JUnit reports that the runner writes unasked. */
  junit?: RegExp;
  /** Reads what the runner printed: the text that its wrapper kept or, failing that, the console. */
  readText?(lines: string[]): TestResult[];
}
