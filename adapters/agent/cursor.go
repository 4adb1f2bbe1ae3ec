package agent

import (
	"path/filepath"
	"strings"

	"github.com/skmcp/skmcp/model"
)

// cursor is the Cursor editor and its CLI.
func cursor() *Agent {
	return &Agent{
		name:        "cursor",
		owned:       model.NewKeys("/type", "/command", "/args", "/env", "/url", "/headers", "/auth/CLIENT_ID", "/auth/scopes"),
		urlKeys:     []string{"url"},
		commandKeys: []string{"command"},
		spelling: spelling{open: "${env:", root: "${workspaceFolder}", inOAuth: true,
			others: []string{"${userHome}", "${workspaceFolderBasename}", "${pathSeparator}", "${/}"}},
		layout: func(scope model.Scope, _ Files) Layout {
			dir := filepath.Join(scope.Root, ".cursor")
			if scope.Global {
				dir = filepath.Join(scope.Home, ".cursor")
			}
			return singleFile(scope, filepath.Join(dir, "mcp.json"), "mcpServers", filepath.Join(dir, "skills"))
		},
		guidance: cursorGuidance,
		render:   cursorRender,
		parse: func(p *parser, entry model.Value) model.Server {
			auth := entry.Get("auth")
			return p.common(withType(entry, model.HTTP), model.Client{ID: p.text(auth.Get("CLIENT_ID")), Scopes: p.list(auth.Get("scopes"))})
		},
		meaning: func(entry model.Value) model.Value {
			if entry.Has("url") && !entry.Has("command") {
				entry = entry.Without("type") // Cursor finds the transport by itself
			}
			return withType(tidy(entry, "args", "env", "headers"), "")
		},
		launcherEnv: projectRootEnv,
		perRun:      perRun{programs: []string{"cursor-agent", "cursor"}, acp: ACP{Ignored: true}},
	}
}

func cursorRender(r *renderer, server *model.Server) model.Value {
	r.dropCwd(server)
	r.drop("timeout", server.Timeout > 0)
	if server.Type == model.Stdio {
		return r.common(server)
	}
	c := client(server)
	r.drop("oauth.callbackPort", c.CallbackPort != 0)
	var auth model.Value
	if len(c.ID) > 0 {
		auth = object(pair("CLIENT_ID", r.text("oauth", c.ID)), pair("scopes", r.list("oauth", c.Scopes)))
	} else if len(c.Scopes) > 0 {
		r.note("oauth.scopes is dropped: the agent takes scopes only with a clientId")
	}
	return r.common(server, pair("auth", auth)).Without("type")
}

func cursorGuidance(scope model.Scope, files Files) Guidance {
	paths := func(dir string) []string {
		return []string{filepath.Join(dir, ".cursorrules"), filepath.Join(dir, ".cursor", "rules", "skillkeeper.mdc")}
	}
	if scope.Global {
		return Guidance{Stale: paths(scope.Home), Note: "rules are dropped: the agent keeps global rules in its settings window, not in a file"}
	}
	keep := paths(scope.Root)
	legacy, rule := keep[0], keep[1]
	if files.Exists(legacy) {
		return Guidance{Write: legacy, Keep: keep}
	}
	guidance := Guidance{Write: rule, Keep: keep, Preamble: "---\nalwaysApply: true\n---\n"}
	if files.Exists(rule) && !strings.Contains(files.FrontMatter(rule), "alwaysApply: true") {
		guidance.Note = ".cursor/rules/skillkeeper.mdc is not applied on every turn until its front matter has alwaysApply: true"
	}
	return guidance
}
