# Every key of version 1. Later releases must go on reading this file.
version: 1
agents: [claude, cursor, codex]

x-local: &local
  type: stdio
  command: npx

sources:
  team: {git: "https://example.com/team/presets.git", ref: 1.10}
  here: {path: tools/mcp}
  mine: {manual: true}

instances:
  wiki:
    preset: team/tooling/wiki
    name: team-wiki
    params:
      port: 007
      token: {env: WIKI_TOKEN, default: ""}
      key: {file: ~/.keys/wiki}
      session: {command: [gh, auth, token]}
      cache: {path: ./data//cache/}
    delivery: launcher
    install: false
  files:
    server:
      <<: *local
      args: [-y, "@example/files@1.4.0", --depth, 1.10, no, "{mode}"]
      env: {DEBUG: True, TOKEN: "${FILES_TOKEN}"}
      description: Reads files.
      parameters:
        mode:
          description: What it may do.
          options: {ro: Read, rw: }
      rules: |
        Use it for data/.
    agents: [codex]
    native:
      codex: {required: True, tool_timeout_sec: 1.50, mask: 0x1F, tools: [read, ~]}
    cwd: ${workspaceFolder}/data
    timeout: 1m30s
  tickets:
    server:
      type: http
      url: https://tickets.example.com/{zone}
      headers: {X-Team: core}
      oauth: {clientId: cli, callbackPort: 4321, scopes: [read]}
      parameters:
        zone:
          options:
            - {value: eu, label: Europe}
            - {value: us}

policy:
  unmanaged: fail
  hosts: ["*.example.com"]
  commands: []
  launcher: forbid
