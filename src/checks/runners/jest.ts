import { inPackage } from '../settings';
import type { Runner } from './runner';

// Jest adds each file's result to the total that its JSON is made from, whichever program starts it.
const HOOK = String.raw`
const STATUS = { passed: 'passed', failed: 'failed' };
let report;

afterLoad('@jest/core', (core) => ({
  ...core,
  async runCLI(...args) {
    const own = begin();
    if (!own) return core.runCLI(...args);
    report = own;
    if (SELECTION) {
      Object.assign(args[0], { passWithNoTests: true, bail: SELECTION.bails ? 1 : 0 });
      if (SELECTION.cache) args[0].cacheDirectory = SELECTION.cache;
      const { getTestPaths } = core.SearchSource.prototype;
      core.SearchSource.prototype.getTestPaths = async function () {
        const found = await getTestPaths.apply(this, arguments);
        return { ...found, tests: found.tests.filter((test) => !SKIPPED.has(test.path)) };
      };
    }
    // Jest ends the process at once when it finds no tests.
    process.once('exit', () => own.count === 0 && !own.hasThrown && own.end());
    const outcome = await core.runCLI(...args).catch((error) => {
      own.hasThrown = true;
      throw error;
    });
    own.end();
    return outcome;
  },
}));

afterLoad('@jest/test-result', (results) => ({
  ...results,
  addResult(total, result) {
    const { testFilePath: file, testExecError, testResults } = result;
    if (report && testExecError) {
      const status = testResults.length > 0 ? 'failed' : 'unloaded';
      report.add({ name: file, file, status, ...about(testExecError) });
    }
    for (const test of report ? testResults : []) {
      const name = [...test.ancestorTitles, test.title].join(' › ');
      const trace = test.failureMessages.join('\n');
      const isCutShort = /^(Error: )?thrown: "Exceeded timeout of /.test(trace);
      report.add({ name, file, status: STATUS[test.status] || 'skipped', message: trace, trace, isCutShort });
    }
    return results.addResult(total, result);
  },
}));`;

export const jest: Runner = {
  name: 'Jest',
  call: /^(jest|react-scripts test)( |$)/,
  settings: [[/^jest[\w.-]*\.config\./], inPackage('jest')],
  find: (folder) => (folder.matches(/^jest\.config\./) ? folder.inPackage('jest') : undefined),
  inNode: HOOK,
  serves: /(^|\/)(__(snapshots|mocks|fixtures)__\/|(jest[.-]setup|setup-?[tT]ests)\.\w+$)|\.snap$/,
  isolatesGroups: true,
  currentTest: "((globalThis[Symbol.for('$$jest-matchers-object')] || {}).state || {}).testPath",
};
