# Written by `skmcp sync`. Commit this file; do not edit it.
version: 1
sources:
  mine:
    manual: true
    presets:
      my/notes:
        name: my/notes
        id: p-17
        hash: sha256:3f50a67ffa09e04c70a3688f2e32877639a2c3d9166c2aafb3c3ec4858891f7a
        definition:
          type: stdio
          command: notes
          args: []
  team:
    git: https://example.com/team/presets.git
    ref: "1.10"
    commit: "0123456789e0123456789012345678901234567f"
    presets:
      tooling/wiki:
        hash: sha256:38d6ade6b61b4eb64e6200d25f2c86704ed71d7cdf786888cf0d8b1423dbc9fc
        definition:
          type: http
          url: "https://wiki.example.com:{port}/mcp"
          headers:
            Authorization: "Bearer {token}"
          rules: |
            Search the wiki first.
            Cite the page.
