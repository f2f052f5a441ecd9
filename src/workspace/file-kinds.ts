const TOOL_CACHE =
  /(^|\/)(__pycache__|\.(pytest|mypy|ruff)_cache|\.(hypothesis|nyc_output|turbo|gradle|eslintcache|coverage))(\/|$)|\.tsbuildinfo$/;
const OTHER_CACHE =
  /(^|\/)(\.git|\.cache|\.vite(-temp)?|htmlcov|target\/(debug|release|tmp|CACHEDIR\.TAG|\.rustc_info\.json))(\/|$)/;
const COVERAGE_REPORT =
  /(^|\/)coverage\/(.*\/)?([^/]*\.(info|xml|html|css|png)|coverage-[^/]*\.json|(prettify|sorter|block-navigation)\.js)$/;
const DEPENDENCY =
  /(^|\/)(node_modules|site-packages|vendor|\.yarn|\.bundle|[^/]*\.egg-info|[^/]*env[\w.-]*\/(bin|Scripts|lib|lib64|include|share|pyvenv\.cfg|\.gitignore|\.lock|CACHEDIR\.TAG))(\/|$)|(^|\/)(\.pnp\.[^/]*|_version\.py|[^/]*[.-]lock(\.json|\.yaml)?)$/i;
const CODE =
  /\.([cm]?[jt]sx?|vue|svelte|pyi?|go|rs|java|kts?|scala|cs|fs|rb|php|swift|c|cc|cpp|h|hpp|sh|exs?)$/;
const DOCUMENT =
  /\.(md|markdown|rst|adoc|txt|png|jpe?g|gif|webp)$|(^|\/)(LICEN[SC]E|NOTICE|AUTHORS|README)$/i;
const BUILD_TEXT = /(^|\/)(CMakeLists|requirements[^/]*|constraints)\.txt$/;
const TEST =
  /(^|\/)(tests?|__tests__|spec)\/|(^|\/)test[_-][^/]*$|[._-](test|spec)\.\w+$|Tests?\.\w+$|(^|\/)tests?\.\w+$/;

/** By its name it can only be a tool's cache, even where git does not ignore it. */
export function isToolCache(path: string): boolean {
  return TOOL_CACHE.test(path);
}

/** For a file that is ignored, or that a check has written. */
export function isCache(path: string): boolean {
  return isToolCache(path) || OTHER_CACHE.test(path) || COVERAGE_REPORT.test(path);
}

/** Of what an install writes, that which is not built from the project's own sources. */
export function isDependency(path: string): boolean {
  return DEPENDENCY.test(path);
}

export function isCode(path: string): boolean {
  return CODE.test(path);
}

export function isTestFile(path: string): boolean {
  return TEST.test(path);
}

/** No test, type check or linter is expected to have a view on it. */
export function isDocument(path: string): boolean {
  return DOCUMENT.test(path) && !BUILD_TEXT.test(path) && !isTestFile(path);
}
