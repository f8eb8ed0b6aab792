name: policy-lint
description: Reviews the AWS IAM policies that a pull request or a merge queue changes.
branding:
  icon: shield
  color: blue

inputs:
  base:
    description: The ref to compare with.
    default: ${{ github.event.merge_group.base_sha || format('origin/{0}', github.base_ref || github.event.repository.default_branch) }}
  paths:
    description: Files, folders and globs to review, one to a line. The whole repository if empty.
    default: ""
  fail-on:
    description: error, warning, info or never.
    default: warning
  fail-on-change:
    description: gained, lost, any or never.
    default: never
  access-analyzer:
    description: Whether to cross-check with IAM Access Analyzer. It needs AWS credentials and a region.
    default: "false"
  post:
    description: Whether to post the review on the pull request. Otherwise, and in a merge queue, it goes in annotations and the job summary.
    default: ${{ github.event.pull_request != null }}
  token:
    description: A token that may write to pull requests.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Identify the build
      id: build
      shell: bash
      working-directory: ${{ github.action_path }}
      # A ref such as `main` moves, and `hashFiles` sees only the workspace, so the sources are hashed here.
      # The cache refuses a path with a `.` in it, which a local action's has.
      run: |
        sources() { find package.json package-lock.json tsconfig.json rules schemas scripts src -type f | LC_ALL=C sort; }
        digest=$({ sources; sources | xargs git hash-object --no-filters --; } | git hash-object --stdin)
        {
          echo "key=policy-lint-$RUNNER_OS-$RUNNER_ARCH-$(node --version)-$digest"
          echo "folder=$(node --print 'process.cwd()')"
        } >> "$GITHUB_OUTPUT"
    - name: Restore the build
      id: cache
      uses: actions/cache/restore@v5
      with:
        key: ${{ steps.build.outputs.key }}
        path: |
          ${{ steps.build.outputs.folder }}/dist
          ${{ steps.build.outputs.folder }}/node_modules
    - name: Build policy-lint
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        npm ci --include=dev --ignore-scripts --no-audit --no-fund
        npm run build:code
        npm prune --omit=dev --ignore-scripts --no-save --no-audit --no-fund
    # `actions/cache` alone saves only after a job that passed, and findings fail this one.
    - name: Save the build
      if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        key: ${{ steps.build.outputs.key }}
        path: |
          ${{ steps.build.outputs.folder }}/dist
          ${{ steps.build.outputs.folder }}/node_modules
    - name: Review
      shell: bash
      # Inputs reach the shell as variables, so that none can become code.
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        BASE: ${{ inputs.base }}
        PATHS: ${{ inputs.paths }}
        FAIL_ON: ${{ inputs.fail-on }}
        FAIL_ON_CHANGE: ${{ inputs.fail-on-change }}
        ACCESS_ANALYZER: ${{ inputs.access-analyzer }}
        POST: ${{ inputs.post }}
      run: |
        args=(--base "$BASE" --fail-on "$FAIL_ON" --fail-on-change "$FAIL_ON_CHANGE")
        if [ "$POST" = true ]; then args+=(--post); else args+=(--format github); fi
        if [ "$ACCESS_ANALYZER" = true ]; then args+=(--access-analyzer); fi
        args+=(--)
        while IFS= read -r path; do [ -z "$path" ] || args+=("$path"); done <<< "$PATHS"
        node "$GITHUB_ACTION_PATH/dist/src/cli/launch.cjs" review "${args[@]}"
