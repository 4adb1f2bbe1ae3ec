name: skmcp
description: Fail when the MCP servers of a project's coding agents differ from mcp.project.yml.

inputs:
  directory:
    description: The folder of the project or, with recursive, the folder to search.
    default: .
  recursive:
    description: Set to true to check every project under the folder.
    default: "false"
  policy:
    description: A policy file that replaces the manifest's policy. A relative path starts at directory.
    default: ""
  base:
    description: A commit in the checkout. If set, what changes against it goes to the job summary and to plan-file.
    default: ""

outputs:
  plan-file:
    description: A Markdown file with the plan against base, which fits a pull request comment. Empty without base.
    value: ${{ steps.base.outputs.file }}

runs:
  using: composite
  # Inputs reach a script only through env, so that none can become shell code.
  steps:
    - uses: actions/setup-go@v5
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false

    - id: build
      name: Build skmcp
      shell: bash
      run: |
        GOWORK=off go -C "$GITHUB_ACTION_PATH" build -buildvcs=false -o "$RUNNER_TEMP/skmcp-bin/" ./cmd/skmcp
        echo "$RUNNER_TEMP/skmcp-bin" >> "$GITHUB_PATH"

    - id: base
      name: Show what changes
      if: inputs.base != ''
      shell: bash
      env:
        DIRECTORY: ${{ inputs.directory }}
        RECURSIVE: ${{ inputs.recursive }}
        POLICY: ${{ inputs.policy }}
        BASE: ${{ inputs.base }}
      run: |
        file=$(mktemp "$RUNNER_TEMP/skmcp-plan.XXXXXX")
        echo "file=$file" >> "$GITHUB_OUTPUT"
        status=0
        skmcp plan --directory="$DIRECTORY" --recursive="$RECURSIVE" --policy="$POLICY" \
          --base="$BASE" --format=markdown > "$file" || status=$?
        { printf '## What this changes\n\n'; cat "$file"; } >> "$GITHUB_STEP_SUMMARY"
        exit "$status"

    - id: drift
      name: Check for drift
      if: ${{ !cancelled() && steps.build.outcome == 'success' }}
      shell: bash
      env:
        DIRECTORY: ${{ inputs.directory }}
        RECURSIVE: ${{ inputs.recursive }}
        POLICY: ${{ inputs.policy }}
      run: |
        printf '## Drift\n\n' >> "$GITHUB_STEP_SUMMARY"
        skmcp plan --directory="$DIRECTORY" --recursive="$RECURSIVE" --policy="$POLICY" --ci --format=github
