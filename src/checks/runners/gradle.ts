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

const RERUNS_TESTS = `def only = new File(buildscript.sourceFile.parentFile.parentFile, 'only')
allprojects {
  tasks.withType(AbstractTestTask).configureEach {
    outputs.upToDateWhen { false }
    outputs.cacheIf { false }
    if (only.exists()) {
      filter.failOnNoMatchingTests = false
      only.readLines().each { name -> filter.includeTestsMatching(name) }
    }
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
};
