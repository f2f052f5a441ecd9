import { posix } from 'node:path';
import { without } from '../settings';
import type { Runner } from './runner';

export const maven: Runner = {
  name: 'Maven',
  call: /^mvnw?( \S+)* (test|verify)( |$)/,
  settings: [
    [/^pom\.xml$/, without(/<(dependencies|version|description)>[\s\S]*?<\/\1>/g)],
    [/^maven\.config$/],
  ],
  find: (folder) => (folder.has('pom.xml') ? folder.withJava('mvn', 'mvnw') : undefined),
  options: () => ({ MAVEN_OPTS: '-Dmaven.build.cache.enabled=false' }),
  junit: /(^|\/)(surefire|failsafe)-reports\/TEST-[^/]*$/,
  oneFile: {
    start: /^mvnw?/,
    files: /\.(java|kt|scala|groovy)$/,
    takesValue: /^(-[fsP]|-pl|--(file|settings|projects))$/,
    dropped: /^(test|verify|-Dtest=.*)$/,
    choose: (file) => [
      'test',
      `-Dtest=${posix.parse(file).name}`,
      // The other modules have no test of that name.
      '-Dsurefire.failIfNoSpecifiedTests=false',
      '-DfailIfNoTests=false',
    ],
  },
};
