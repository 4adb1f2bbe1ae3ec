# SkillKeeper MCP install ledger. Generated on install; do not edit.
schema: 1
servers:
- local: p-17
  source: notes
  name: "12"
  hash: sha256:aa
- local: inline
  source: files
  name: files
  hash: sha256:bb
  skmcp: {wrote: "12e4", keys: [/required, /tools/read], inline: true}
- remote: git@example.com:team/presets.git
  group: tooling
  source: wiki
  name: wiki
  hash: sha256:cc
  skmcp: {wrote: "ffff"}
skmcp:
  version: 1
  files:
    ../../.mcp.json: {root: true, container: true, newline: true, gap: " \r\n"}
    ../../AGENTS.md: {}
    ../CLAUDE.md: {file: true, dirs: 1}
