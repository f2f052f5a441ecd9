name: Redline proof
description: Shows, line by line, whether the tests test a pull request. It needs no model and no token.
branding:
  icon: check-circle
  color: red

inputs:
  fail-on:
    description: What fails the job besides a check, with commas. Any of not-run, unnoticed, unknown, old-tests and idle-tests.
    default: ""
  check:
    description: The commands that run the tests, one on a line. By default Redline finds them.
    default: ""
  base:
    description: The branch, tag or commit to compare with. By default it is the pull request's target, or what was there before a push.
    default: ${{ github.base_ref || github.event.merge_group.base_sha || github.event.before }}
  working-directory:
    description: The project's folder.
    default: .
  flags:
    description: More flags for redline prove, such as --service localhost:5432. They are split at white space.
    default: ""

outputs:
  report:
    description: The path of the report as JSON.
    value: ${{ steps.prove.outputs.report }}

runs:
  using: composite
  steps:
    - name: Build Redline
      shell: bash
      working-directory: ${{ github.action_path }}
      run: npm ci --include=dev --ignore-scripts --no-audit --no-fund && npm run build

    - name: Set up the sandbox
      if: runner.os == 'Linux'
      shell: bash
      run: |
        works() { bwrap --ro-bind / / --unshare-all true 2> /dev/null; }
        as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo -n "$@"; fi; }
        command -v bwrap > /dev/null || { as_root apt-get update -qq && as_root apt-get install -y -qq bubblewrap; } || true
        # Ubuntu forbids user namespaces. That is lifted only on a machine that is thrown away afterwards.
        works || [ "$RUNNER_ENVIRONMENT" != github-hosted ] || as_root sysctl -w kernel.apparmor_restrict_unprivileged_userns=0 || true
        works || echo "::notice title=Redline::This runner allows no sandbox, so altered code runs in a plain copy of the project."

    - name: Prove the change
      id: prove
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base }}
        CHECKS: ${{ inputs.check }}
        FAIL_ON: ${{ inputs.fail-on }}
        FLAGS: ${{ inputs.flags }}
      run: |
        if [[ "$BASE" =~ ^0*$ ]]; then
          echo "::error title=Redline::This event has nothing to compare with. Set the input base."
          exit 2
        fi
        # In a shallow clone, git cannot tell where the branch left its base.
        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
          git fetch --quiet --no-tags --unshallow origin "$(git rev-parse HEAD)"
        fi
        base=$(git rev-parse --quiet --verify --end-of-options "origin/$BASE" || git rev-parse --quiet --verify --end-of-options "$BASE^{commit}") ||
          base=$(git fetch --quiet --no-tags --end-of-options origin "$BASE" && git rev-parse FETCH_HEAD)

        read -r -d '' -a flags <<< "$FLAGS" || true
        flags+=(--base "$base" --json)
        [ -z "$FAIL_ON" ] || flags+=(--fail-on "$FAIL_ON")
        while read -r check; do [ -z "$check" ] || flags+=(--check "$check"); done <<< "$CHECKS"
        report=$(mktemp -d "$RUNNER_TEMP/redline-XXXXXX")/proof.json
        echo "report=$report" >> "$GITHUB_OUTPUT"
        node "$GITHUB_ACTION_PATH/dist/redline.cjs" prove "${flags[@]}" > "$report"
