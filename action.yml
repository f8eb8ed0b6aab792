name: policy-lint
description: Reviews the AWS IAM policies that a pull request changes.
branding:
  icon: shield
  color: blue

inputs:
  base:
    description: The ref to compare with.
    default: origin/${{ github.base_ref || github.event.repository.default_branch }}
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
    description: Whether to post the review on the pull request. Otherwise the findings become annotations.
    default: ${{ github.event.pull_request != null }}
  token:
    description: A token that may write to pull requests.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Build policy-lint
      shell: bash
      working-directory: ${{ github.action_path }}
      run: npm ci --include=dev --ignore-scripts --no-audit --no-fund && npm run build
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
