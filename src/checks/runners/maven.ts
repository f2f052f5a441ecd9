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
  options({ selection }) {
    const classes = new Set(selection?.only?.map((name) => name.replace(/\$.*/, '')));
    // The other modules have no test of these names.
    const chosen = `-Dtest=${[...classes].join()} -Dsurefire.failIfNoSpecifiedTests=false -DfailIfNoTests=false`;
    const isChosen = classes.size > 0 && /^[\w.,]{1,4000}$/.test([...classes].join());
    const more = isChosen
      ? chosen
      : selection && !selection.bails && '-Dmaven.test.failure.ignore=true';
    return { MAVEN_OPTS: ['-Dmaven.build.cache.enabled=false', more].filter(Boolean).join(' ') };
  },
  serves: /(^|\/)src\/test\/(java|kotlin|scala|groovy|resources)\//,
  junit: /(^|\/)(surefire|failsafe)-reports\/TEST-[^/]*$/,
};
