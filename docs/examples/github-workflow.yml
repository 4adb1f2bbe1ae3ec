name: MCP servers
on: pull_request

permissions:
  contents: read
  pull-requests: write # only for the comment

jobs:
  plan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # the merge commit and its parents
          persist-credentials: false

      - id: skmcp
        uses: your-org/skmcp@main # your copy of the skmcp repository; better, a commit of it
        with:
          base: HEAD^1

      - name: Comment with the plan
        # The token of a pull request from a fork cannot comment.
        if: >-
          !cancelled() && steps.skmcp.outputs.plan-file != '' &&
          github.event.pull_request.head.repo.full_name == github.repository
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          PLAN: ${{ steps.skmcp.outputs.plan-file }}
        run: gh pr comment "$NUMBER" --body-file "$PLAN" --edit-last --create-if-none
