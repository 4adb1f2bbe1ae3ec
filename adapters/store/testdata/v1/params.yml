# SkillKeeper MCP parameter values. Generated on install; do not edit.
files: {}
wiki:
  depth: '3'
  key: "two\nlines"
  note: 'it''s: #1'
  token: made-up
