- id: skmcp
  name: MCP servers match mcp.project.yml
  description: Fails when an agent's committed files differ from the manifest. skmcp apply mends them.
  entry: skmcp plan --ci
  language: golang
  pass_filenames: false
  # A deleted file is drift too, and pre-commit passes no deleted file to a filter.
  always_run: true
