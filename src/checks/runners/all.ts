import { cargo } from './cargo';
import { ctest } from './ctest';
import { dotnet } from './dotnet';
import { go } from './go';
import { gradle } from './gradle';
import { jest } from './jest';
import { maven } from './maven';
import { mocha } from './mocha';
import { nodeTest } from './node-test';
import { pytest } from './pytest';
import { rspec } from './rspec';
import type { Runner } from './runner';
import { tape } from './tape';
import { unittest } from './unittest';
import { vitest } from './vitest';

/** Where two runners could serve one project, the earlier is offered. */
export const RUNNERS: Runner[] = [
  vitest,
  jest,
  mocha,
  tape,
  nodeTest,
  pytest,
  unittest,
  go,
  cargo,
  ctest,
  maven,
  gradle,
  dotnet,
  rspec,
];
