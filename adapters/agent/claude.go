package agent

import (
	"path/filepath"
	"slices"
	"strings"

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
		perRun: perRun{
			programs: []string{"claude"},
			handOver: claudeHandOver,
			skipsFiles: func(start *Start) bool {
				return slices.Contains(start.flags(), "--strict-mcp-config") || slices.Contains(start.flags(), "--bare")
			},
		},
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
	case !files.OwnText(agents) && !textAbove(scope, files, "AGENTS.md"):
	case !files.Exists(inFolder):
		guidance.Write = rules
	case !files.OwnText(inFolder) && files.OwnText(agents):
		guidance.Note = ".claude/CLAUDE.md hides AGENTS.md from the agent: add the line @../AGENTS.md to it"
	}
	return guidance
}

func claudeObstacles(scope model.Scope, files Files) obstacle {
	if scope.Global {
		return nil
	}
	project := files.ObjectAt(claudeState(scope), "projects", scope.Root)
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

// claudeHandOver puts its flags last, since --mcp-config takes every word after
// it. A subcommand accepts them only before its name.
func claudeHandOver(start *Start, offers []Offer) (Handover, error) {
	h := Handover{Args: slices.Clone(start.Args)}
	added := []string{"--mcp-config=" + h.serverFile(start, offers)}
	at := len(start.flags())
	if denied := claudeDoubles(start, offers); len(denied) > 0 {
		given := start.options("--settings")
		settings, readable := claudeSettings(&h, start, given, denied)
		switch {
		case !readable:
			h.Notes = append(h.Notes, "your "+strings.Join(denied, ", ")+" stays beside a server at the same address: the value of --settings cannot be read")
		case len(given) > 0: // of several, only the last counts
			last := given[len(given)-1]
			h.Args = slices.Replace(h.Args, last.from, last.to, "--settings="+settings)
			at -= last.to - last.from - 1
		default:
			added = slices.Insert(added, 0, "--settings="+settings)
		}
		if readable {
			h.Notes = append(h.Notes, "your "+strings.Join(denied, ", ")+" is denied for this run, since a server at the same address is handed over")
		}
	}
	if at > 0 && slices.Contains(strings.Fields(claudeSubcommands), h.Args[0]) {
		at = 0
	}
	h.Args = slices.Insert(h.Args, at, added...)
	return h, nil
}

const claudeSubcommands = `accept-program agents attach auth auto-mode doctor gateway import install kill logs
	mcp plugin plugins purge respawn rm setup-token stop ultrareview update upgrade`

// claudeArgument reads an argument that is either JSON or the path of a JSON file.
func claudeArgument(start *Start, text string) (content model.Value, path string) {
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		_ = content.UnmarshalJSON([]byte(text)) // what is not JSON stays Absent
		return content, ""
	}
	return start.Files.Config(start.path(text), model.JSON, ""), start.path(text)
}

// claudeDoubles returns the names of the user's servers at the address of an offer.
// They are denied by name, since denying the address would hit ours too.
func claudeDoubles(start *Start, offers []Offer) []string {
	address := func(url model.Template) string {
		text := url.Expand(func(ref *model.Ref) string {
			if value := start.Scope.Env[ref.Name]; ref.Kind == model.FromEnv && value != "" {
				return value
			} else if ref.Default != nil {
				return *ref.Default
			}
			return ref.String()
		})
		scheme, rest, _ := strings.Cut(text, "://")
		host, path, _ := strings.Cut(rest, "/")
		return strings.ToLower(scheme+"://"+host) + "/" + strings.TrimSuffix(path, "/")
	}
	addresses, spared := map[string]bool{}, map[string]bool{}
	for _, name := range start.Installed {
		spared[name] = true
	}
	for _, offer := range offers {
		if spared[offer.Name] = true; offer.Server.Type != model.Stdio {
			addresses[address(offer.Server.URL)] = true
		}
	}
	if len(addresses) == 0 {
		return nil
	}
	// In rising order: an entry replaces an earlier one of its name.
	containers := []model.Value{start.Files.Config(claudeState(start.Scope), model.JSON, "mcpServers")}
	for _, dir := range slices.Backward(upwards(start.Dir, func(string) bool { return false })) {
		containers = append(containers, start.Files.Config(filepath.Join(dir, ".mcp.json"), model.JSON, "mcpServers"))
	}
	for _, dir := range slices.Backward(upwards(start.Dir, start.isRepository)) {
		containers = append(containers, start.Files.ObjectAt(claudeState(start.Scope), "projects", dir, "mcpServers"))
	}
	for _, given := range start.options("--mcp-config") {
		values := []string{given.value}
		for rest := start.flags()[given.to:]; given.to-given.from == 2 && len(rest) > 0 && !strings.HasPrefix(rest[0], "-"); rest = rest[1:] {
			values = append(values, rest[0])
		}
		for _, value := range values {
			content, _ := claudeArgument(start, value)
			containers = append(containers, content.Get("mcpServers"))
		}
	}
	doubles, references := map[string]bool{}, spelling{open: "${", defaults: true}
	for _, container := range containers {
		for _, m := range container.Members {
			if delete(doubles, m.Key); !spared[m.Key] && addresses[address(references.read(m.Value.Get("url").Text))] {
				doubles[m.Key] = true
			}
		}
	}
	return model.SortedKeys(doubles)
}

// claudeSettings returns a value for --settings: the user's own, with the servers denied.
// What came from a file goes to a file again, since it may hold secrets.
func claudeSettings(h *Handover, start *Start, given []option, denied []string) (value string, readable bool) {
	settings, path := model.ObjectValue(), ""
	if len(given) > 0 {
		if settings, path = claudeArgument(start, given[len(given)-1].value); settings.Kind != model.Object {
			return "", false
		}
	}
	list := slices.Clone(settings.Get("deniedMcpServers").Items)
	for _, name := range denied {
		list = append(list, model.ObjectValue(pair("serverName", model.StringValue(name))))
	}
	if settings = settings.With("deniedMcpServers", model.ArrayValue(list...)); path == "" {
		return string(settings.AppendJSON(nil)), true
	}
	// A rule such as Read(/x) is relative to its file's folder, and Read(//x) absolute.
	rules, anchored := mapScalars(settings.Get("permissions"), func(rule model.Value) model.Value {
		tool, pattern, _ := strings.Cut(rule.Text, "(/")
		if (tool == "Read" || tool == "Edit" || tool == "Write") && pattern != "" && pattern[0] != '/' {
			rule.Text = tool + "(/" + strings.TrimSuffix(filepath.ToSlash(filepath.Dir(path)), "/") + "/" + pattern
		}
		return rule
	})
	if anchored {
		settings = settings.With("permissions", rules)
	}
	return h.file(start, "settings.json", settings), true
}
