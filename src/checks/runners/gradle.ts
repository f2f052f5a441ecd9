import { posix } from 'node:path';
import type { Environment } from '../../util/environment';
import { IS_WINDOWS } from '../find/folder';
import { without } from '../settings';
import type { Runner } from './runner';

// A project's gradlew is not on PATH, but it takes Java from JAVA_HOME, as an installed Gradle does.
const JAVA = `#!/bin/sh
JAVA_HOME=$REDLINE_JAVA_HOME; real=$JAVA_HOME/bin/java
[ -n "$JAVA_HOME" ] || { unset JAVA_HOME; real=java; }
case " $* " in
*" -Dorg.gradle.appname="*) exec "$real" "$@" --init-script "\${0%/bin/java}/rerun.gradle" ;;
*) exec "$real" "$@" ;;
esac`;

const RERUNS_TESTS = `allprojects {
  tasks.withType(AbstractTestTask).configureEach {
    outputs.upToDateWhen { false }
    outputs.cacheIf { false }
  }
}`;

export const gradle: Runner = {
  name: 'Gradle',
  call: /^gradlew?( \S+)* \S*(test|Test|check)( |$)/,
  settings: [
    [/^(build|settings)\.gradle(\.kts)?$/, without(/^dependencies \{[\s\S]*?^\}|^version\b.*/gm)],
  ],
  find: (folder) =>
    folder.matches(/^(build|settings)\.gradle(\.kts)?$/)
      ? folder.withJava('gradle', 'gradlew')
      : undefined,
  files: { 'jdk/bin/java': JAVA, 'jdk/rerun.gradle': RERUNS_TESTS },
  variables: (hooks, { JAVA_HOME = '' }): Environment =>
    IS_WINDOWS ? {} : { JAVA_HOME: `${hooks}/jdk`, REDLINE_JAVA_HOME: JAVA_HOME },
  // On Windows, a task that is up to date writes no report, but the cache would.
  options: () => ({ GRADLE_OPTS: '-Dorg.gradle.caching=false' }),
  junit: /(^|\/)test-results\/.*TEST-[^/]*$/,
  oneFile: {
    start: /^gradlew?/,
    files: /\.(java|kt|scala|groovy)$/,
    takesValue: /^(-p|--project-dir)$/,
    dropped: /^(--tests|\S*(test|check))$/,
    choose(file) {
      const project = /^(.*?)\/?src\//.exec(file)?.[1]?.replaceAll('/', ':');
      return [project ? `:${project}:test` : ':test', '--tests', posix.parse(file).name];
    },
  },
};
