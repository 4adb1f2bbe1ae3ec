package agent

import (
	"path/filepath"

	"github.com/skmcp/skmcp/model"
)

// copilot is GitHub Copilot in VS Code.
func copilot() *Agent {
	return &Agent{
		name:        "copilot",
		owned:       model.NewKeys("/type", "/command", "/args", "/env", "/url", "/headers", "/oauth/clientId"),
		urlKeys:     []string{"url"},
		commandKeys: []string{"command"},
		spelling: spelling{open: "${env:", root: "${workspaceFolder}", emptyIfUnset: true, inOAuth: true,
			others: []string{"${input:", "${config:", "${command:", "${userHome}", "${workspaceFolder", "${pathSeparator}", "${/}"}},
		layout: copilotLayout,
		guidance: func(scope model.Scope, _ Files) Guidance {
			if scope.Global {
				return Guidance{Note: "rules are dropped: the agent has no global instructions file"}
			}
			return Guidance{Write: filepath.Join(scope.Root, ".github", "copilot-instructions.md")}
		},
		render: func(r *renderer, server *model.Server) model.Value {
			c := client(server)
			r.drop("timeout", server.Timeout > 0)
			r.drop("oauth.callbackPort", c.CallbackPort != 0)
			r.drop("oauth.scopes", len(c.Scopes) > 0)
			return r.common(server, pair("cwd", r.optional("cwd", server.Cwd)), pair("oauth", object(pair("clientId", r.optional("oauth", c.ID)))))
		},
		parse: func(p *parser, entry model.Value) model.Server {
			return p.withCwd(p.common(entry, model.Client{ID: p.text(entry.Get("oauth", "clientId"))}), entry)
		},
		meaning: func(entry model.Value) model.Value {
			return withType(tidy(entry, "args", "env", "headers"), model.HTTP)
		},
		launcherEnv: projectRootEnv,
		perRun:      perRun{programs: []string{"code"}, acp: ACP{Ignored: true}},
	}
}

func copilotLayout(scope model.Scope, _ Files) Layout {
	if !scope.Global {
		return singleFile(scope, filepath.Join(scope.Root, ".vscode", "mcp.json"), "servers", filepath.Join(scope.Root, ".github", "copilot", "skills"))
	}
	user := filepath.Join(vscodeData(scope), "User")
	layout := singleFile(scope, filepath.Join(user, "mcp.json"), "servers", user)
	unread := filepath.Join(scope.Home, ".config", "github-copilot")
	former := singleFile(scope, filepath.Join(unread, "mcp-config.json"), "servers", filepath.Join(unread, "skills"))
	layout.Former = &former
	return layout
}

// vscodeData is the user data folder of VS Code's stable build.
func vscodeData(scope model.Scope) string {
	switch {
	case scope.Env["VSCODE_PORTABLE"] != "":
		return filepath.Join(scope.Dir("VSCODE_PORTABLE"), "user-data")
	case scope.Env["VSCODE_APPDATA"] != "":
		return filepath.Join(scope.Dir("VSCODE_APPDATA"), "Code")
	case scope.OS == "darwin":
		return filepath.Join(scope.Home, "Library", "Application Support", "Code")
	case scope.OS == "windows":
		return filepath.Join(scope.Dir("APPDATA", "AppData", "Roaming"), "Code")
	}
	return filepath.Join(scope.Dir("XDG_CONFIG_HOME", ".config"), "Code")
}
