import { readdirSync } from 'node:fs';
import { runnerContract } from '../support/runner-contract';

const REPOSITORY = '/usr/share/maven-repo';
const [MAIN, A, B] = [
  'src/main/java/Shop.java',
  'src/test/java/ATest.java',
  'src/test/java/BTest.java',
];
const CODE = 'public class Shop { static int sum(int a, int b) { return a + b; } }\n';
const WAITS = '@Test @Ignore public void waits() {}';
const testClass = (name, body) => `import org.junit.*;\npublic class ${name} {\n${body}\n}\n`;

function sampleOf(files, more) {
  return {
    hasCache: true,
    printsOtherwise: true,
    files: {
      '.gitignore': 'build\ntarget\n.gradle\n.m2\n',
      [MAIN]: CODE,
      [A]: testClass(
        'ATest',
        `@Test public void adds() { Assert.assertEquals(5, Shop.sum(2, 3)); }\n@Test public void holds() {}\n${WAITS}`,
      ),
      [B]: testClass('BTest', '@Test public void other() {}'),
      ...files,
    },
    broken: { [MAIN]: CODE.replace('+', '-') },
    failure: ['ATest › adds', `${A}:3`, /expected:<5> but was:<-1>/],
    skipsAll: { [A]: testClass('ATest', WAITS), [B]: undefined },
    hasNone: { [A]: undefined, [B]: undefined },
    unloadable: { [MAIN]: 'nonsense\n' },
    ...more,
  };
}

const plugIns = ['resources', 'compiler', 'surefire'].map((part) => {
  const name = `maven-${part}-plugin`;
  const [version] = readdirSync(`${REPOSITORY}/org/apache/maven/plugins/${name}`);
  return `<plugin><artifactId>${name}</artifactId><version>${version}</version></plugin>`;
});
const POM = `<project><modelVersion>4.0.0</modelVersion>
<groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
<build><plugins>${plugIns.join('')}</plugins></build></project>`;
runnerContract(
  'Maven',
  sampleOf(
    { 'pom.xml': POM, '.mvn/maven.config': `--offline\n-Dmaven.repo.local=${REPOSITORY}\n` },
    { command: 'mvn test' },
  ),
);

const JARS = ['junit4', 'hamcrest'].map((name) => `'/usr/share/java/${name}.jar'`).join(', ');
runnerContract(
  'Gradle',
  sampleOf(
    {
      'build.gradle': `plugins { id 'java' }\ndependencies { testImplementation files(${JARS}) }\n`,
      'settings.gradle': "rootProject.name = 'shop'\n",
      'gradle.properties': 'org.gradle.caching=true\norg.gradle.daemon=false\n',
    },
    { command: 'gradle test' },
  ),
);
