package agent_test

import (
	"time"

	"github.com/skmcp/skmcp/model"
)

var text = model.Literal

func variable(name string) model.Template {
	return model.Reference(model.Ref{Kind: model.FromEnv, Name: name})
}

func variableOr(name, fallback string) model.Template {
	return model.Reference(model.Ref{Kind: model.FromEnv, Name: name, Default: &fallback})
}

func path(name string) model.Template {
	return model.Reference(model.Ref{Kind: model.FromPath, Name: name})
}

func withArgs(args ...model.Template) model.Server {
	return model.Server{Type: model.Stdio, Command: text("x"), Args: args}
}

func withEnv(name string, value model.Template) model.Server {
	return model.Server{Type: model.Stdio, Command: text("x"), Env: []model.Setting{{Name: name, Value: value}}}
}

func withHeaders(headers ...model.Setting) model.Server {
	return model.Server{Type: model.HTTP, URL: text("https://example.com/mcp"), Headers: headers}
}

func withOAuth(client model.Client) model.Server {
	return model.Server{Type: model.HTTP, URL: text("https://example.com/mcp"), OAuth: &client}
}

var samples = map[string]model.Server{
	"stdio":         {Type: model.Stdio, Command: text("npx"), Args: []model.Template{text("-y"), text("pkg")}, Env: []model.Setting{{Name: "MODE", Value: text("fast")}}},
	"http":          withHeaders(model.Setting{Name: "X-Team", Value: text("core")}),
	"sse":           {Type: model.SSE, URL: text("https://example.com/sse")},
	"oauth":         withOAuth(model.Client{ID: text("id"), CallbackPort: 4321, Scopes: []model.Template{text("read"), text("write")}}),
	"scopes alone":  withOAuth(model.Client{Scopes: []model.Template{text("read")}}),
	"variable":      withEnv("TOKEN", variable("TOKEN")),
	"renamed":       withEnv("KEY", variable("TOKEN")),
	"in argument":   withArgs(text("--key=").Append(variable("TOKEN"))),
	"in headers":    withHeaders(model.Setting{Name: "Authorization", Value: text("Bearer ").Append(variable("TOKEN"))}, model.Setting{Name: "X-Key", Value: variable("KEY")}),
	"in url":        {Type: model.HTTP, URL: text("https://").Append(variable("HOST")).AppendText("/mcp")},
	"default":       withEnv("MODE", variableOr("MODE", "fast")),
	"empty default": withEnv("MODE", variableOr("MODE", "")),
	"path":          withArgs(path("data/raw"), path(".")),
	"cwd":           {Type: model.Stdio, Command: text("x"), Cwd: text("/srv")},
	"timeout":       {Type: model.Stdio, Command: text("x"), Timeout: 90500 * time.Millisecond},
}

// lookalikes are literal texts that some agent takes for a reference, and two that none does.
var lookalikes = []string{
	"${V}", "$V", "${U:-d}", "pa$word", "$$V", `\${V}`, "${env:V}", "{env:V}", "{file:notes}", "${workspaceFolder}", "${input:id}", "5$", "$ 5",
}

var names = []string{"docs-2", "docs_http_1", "a.b", "@acme/x:1", "two words", "café", `say "hi"`, "workspace", "servers", "github-mcp-server", "githubiq"}

// awkward are texts that mean something to JSON, TOML or a shell, and nothing to an agent.
var awkward = []string{
	"", " ", `"`, `'''`, `"""`, `C:\Users\new`, `\`, "two\nlines\r\n", "\t\x01\x7f", "é 日本 🙂\u2028", "// no comment", "/* nor */ # this",
	"007", "1.10", "true", "null", "2026-01-02", "[a]", `{"a": 1}`, "<&>", "`id`; rm", "a=b,c",
}

var overrides = []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME", "APPDATA", "VSCODE_APPDATA", "VSCODE_PORTABLE"}
