package agent

import (
	"path/filepath"
	"slices"

	"github.com/skmcp/skmcp/model"
)

// claude is Claude Code.
func claude() *Agent {
	return &Agent{
		name:        "claude",
		owned:       model.NewKeys("/type", "/command", "/args", "/env", "/url", "/headers", "/oauth/clientId", "/oauth/callbackPort", "/oauth/scopes"),
		urlKeys:     []string{"url"},
		commandKeys: []string{"command", "headersHelper"},
		spelling: spelling{open: "${", defaults: true, withholds: func(field, variable string) bool {
			return field == "headers" && (variable == "ANTHROPIC_API_KEY" || variable == "NPM_TOKEN")
		}},
		layout:   claudeLayout,
		guidance: claudeGuidance,
		render: func(r *renderer, server *model.Server) model.Value {
			r.dropCwd(server)
			return r.common(server, pair("oauth", claudeOAuth(r, server.OAuth)), pair("timeout", milliseconds(server.Timeout)))
		},
		parse: func(p *parser, entry model.Value) model.Server {
			oauth := entry.Get("oauth")
			server := p.common(entry, model.Client{
				ID: p.oauth().text(oauth.Get("clientId")), CallbackPort: port(oauth.Get("callbackPort")), Scopes: p.oauth().words(oauth.Get("scopes")),
			})
			server.Timeout = duration(entry.Get("timeout"), "ms")
			return server
		},
		meaning: func(entry model.Value) model.Value {
			if entry.Get("type").Text == "streamable-http" {
				entry = entry.With("type", model.StringValue(string(model.HTTP)))
			}
			return withType(tidy(entry, "args", "env", "headers"), "")
		},
		nameProblem: func(name string) string {
			if name == "workspace" {
				return `the agent drops a server named "workspace"`
			}
			return ""
		},
		obstacles: claudeObstacles,
	}
}

func claudeOAuth(r *renderer, c *model.Client) model.Value {
	if c == nil {
		return model.Value{}
	}
	return object(pair("callbackPort", positive(int64(c.CallbackPort))), pair("clientId", r.optional("oauth", c.ID)), pair("scopes", r.joinedScopes(c)))
}

func claudeHome(scope model.Scope) string { return scope.Dir("CLAUDE_CONFIG_DIR", ".claude") }

// claudeState is Claude's state file, which also holds the global servers.
func claudeState(scope model.Scope) string {
	return filepath.Join(scope.Dir("CLAUDE_CONFIG_DIR"), ".claude.json")
}

func claudeLayout(scope model.Scope, files Files) Layout {
	var layout Layout
	if scope.Global {
		layout = singleFile(scope, claudeState(scope), "mcpServers", filepath.Join(claudeHome(scope), "skills"))
		layout.Lock = claudeState(scope) + ".lock"
	} else {
		layout = singleFile(scope, filepath.Join(scope.Root, ".mcp.json"), "mcpServers", filepath.Join(scope.Root, ".claude", "skills"))
		if github := filepath.Join(scope.Root, ".github", "mcp.json"); !files.Exists(layout.Write.Path) && files.Exists(github) {
			layout.Hides = github
		}
	}
	layout.NoComments, layout.NoTrailingCommas = true, true
	return layout
}

// claudeGuidance never creates a CLAUDE.md beside an AGENTS.md, which Claude would then stop reading.
func claudeGuidance(scope model.Scope, files Files) Guidance {
	if scope.Global {
		return Guidance{Write: filepath.Join(claudeHome(scope), "CLAUDE.md"), Stale: []string{filepath.Join(scope.Home, "CLAUDE.md")}}
	}
	top, inFolder := filepath.Join(scope.Root, "CLAUDE.md"), filepath.Join(scope.Root, ".claude", "CLAUDE.md")
	rules := filepath.Join(scope.Root, ".claude", "rules", "skmcp.md")
	guidance := Guidance{Write: inFolder, Keep: []string{top, inFolder, rules}}
	switch agents := filepath.Join(scope.Root, "AGENTS.md"); {
	case files.Exists(top):
		guidance.Write = top
	case !files.OwnText(agents):
	case !files.Exists(inFolder):
		guidance.Write = rules
	case !files.OwnText(inFolder):
		guidance.Note = ".claude/CLAUDE.md hides AGENTS.md from the agent: add the line @../AGENTS.md to it"
	}
	return guidance
}

func claudeObstacles(scope model.Scope, files Files) obstacle {
	if scope.Global {
		return nil
	}
	project := files.Config(claudeState(scope), model.JSON, "projects").Get(scope.Root)
	local := files.Config(filepath.Join(scope.Root, ".claude", "settings.local.json"), model.JSON, "")
	declined := append(project.Get("disabledMcpjsonServers").Strings(), local.Get("disabledMcpjsonServers").Strings()...)
	return func(name string, _ model.Value) string {
		switch {
		case project.Has("mcpServers", name):
			return "a local-scope server of the same name in " + scope.Show(claudeState(scope)) + " shadows it: claude mcp remove --scope local removes that one"
		case slices.Contains(declined, name):
			return "it was declined (disabledMcpjsonServers): claude mcp reset-project-choices asks again"
		}
		return ""
	}
}
