import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { useRigs } from '../support/rig';
import { checked, projectOf, runnerContract } from '../support/runner-contract';

const inGo = (body) => `package shop\nimport "testing"\n${body}\n`;
const GO_WAITS = 'func TestWaits(t *testing.T) { t.Skip() }';
const GO_CODE = 'package shop\nfunc Sum(a, b int) int { return a + b }\n';
runnerContract('Go', {
  command: 'go test ./...',
  found: 'go test -v ./...',
  // Both files are in one package.
  runsAll: true,
  hasCache: true,
  files: {
    'go.mod': 'module example.com/shop\ngo 1.20\n',
    'shop/sum.go': GO_CODE,
    'shop/a_test.go': inGo(
      `func TestAdds(t *testing.T) { t.Run("two", func(t *testing.T) { if n := Sum(2, 3); n != 5 { t.Errorf("got %d", n) } }) }\nfunc TestHolds(t *testing.T) { t.Log("quiet") }\n${GO_WAITS}`,
    ),
    'shop/b_test.go': inGo('func TestOther(t *testing.T) {}'),
  },
  broken: { 'shop/sum.go': GO_CODE.replace('+', '-') },
  failure: ['TestAdds/two', 'shop/a_test.go:3', /got -1/],
  skipsAll: { 'shop/a_test.go': inGo(GO_WAITS), 'shop/b_test.go': undefined },
  hasNone: { 'shop/a_test.go': undefined, 'shop/b_test.go': undefined },
  unloadable: { 'shop/sum.go': 'package shop\nnonsense\n' },
});

const RUST_CODE = 'pub fn sum(a: i32, b: i32) -> i32 { a + b }\n';
const RUST_WAITS = '#[test] #[ignore] fn waits() {}\n';
const CARGO = {
  command: 'cargo test --no-fail-fast',
  found: 'cargo test',
  printsOtherwise: true,
  files: {
    '.gitignore': 'target\nCargo.lock\n',
    'Cargo.toml': '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n',
    'src/lib.rs': RUST_CODE,
    'tests/a.rs': `#[test] fn adds() { assert_eq!(shop::sum(2, 3), 5); }\n#[test] fn holds() {}\n${RUST_WAITS}`,
    'tests/b.rs': '#[test] fn other() {}\n',
  },
  broken: { 'src/lib.rs': RUST_CODE.replace('+', '-') },
  failure: ['adds', 'tests/a.rs:1', /left: -1/],
  skipsAll: { 'tests/a.rs': RUST_WAITS, 'tests/b.rs': undefined },
  hasNone: { 'tests/a.rs': undefined, 'tests/b.rs': undefined },
  unloadable: { 'src/lib.rs': 'nonsense\n' },
};
runnerContract('Cargo', CARGO);

const cmake = (...names) => `cmake_minimum_required(VERSION 3.21)
project(shop C)
enable_testing()
foreach(name ${names.join(' ')})
  add_executable(\${name} \${name}.c)
  add_test(NAME \${name} COMMAND \${name})
  set_tests_properties(\${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
`;
const C_CODE = '#define SUM(a, b) (a + b)\n';
const BUILDS = 'cmake -B "$SCRATCH/build" && cmake --build "$SCRATCH/build"';
const CTEST = {
  runsAll: true,
  command: 'cmake -B build && cmake --build build && ctest --test-dir build',
  found: `${BUILDS} && ctest --test-dir "$SCRATCH/build" --output-on-failure`,
  printsOtherwise: true,
  files: {
    '.gitignore': 'build\n',
    'CMakeLists.txt': cmake('adds', 'holds', 'waits', 'other'),
    'sum.h': C_CODE,
    'adds.c': '#include <assert.h>\n#include "sum.h"\nint main() { assert(SUM(2, 3) == 5); }\n',
    'holds.c': 'int main() {}\n',
    'waits.c': 'int main() { return 77; }\n',
    'other.c': 'int main() {}\n',
  },
  broken: { 'sum.h': C_CODE.replace('+', '-') },
  failure: ['adds', 'adds.c:3', /Assertion/],
  skipsAll: { 'CMakeLists.txt': cmake('waits') },
  hasNone: { 'CMakeLists.txt': cmake() },
  unloadable: { 'sum.h': 'nonsense\n' },
};
runnerContract('CTest', CTEST);

describe('a runner of compiled code', () => {
  const rigs = useRigs();
  const run = async (project, command) => checked(await rigs(project, { checks: [command] }));

  it('reports through nextest', async () => {
    const project = projectOf({ ...CARGO.files, ...CARGO.broken });
    const { counts, output } = await run(project, 'cargo nextest run --no-fail-fast || true');
    assert.deepEqual(counts?.slice(0, 2), [2, 1], output);
  });

  it('reports from behind a Makefile that CMake has made, and as it is offered', async () => {
    const project = projectOf({ ...CTEST.files, ...CTEST.broken });
    assert.deepEqual((await run(project, CTEST.found)).counts, [2, 1, 1]);
    execSync('cmake -B build && make -C build', { cwd: project.dir, stdio: 'pipe' });
    assert.deepEqual((await run(project, 'make -C build test || true')).counts, [2, 1, 1]);
  });
});
