//go:build unix

package host_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skmcp/skmcp/internal/testserver"
)

func TestRunHandsOverByEachRouteAndLeavesNothing(t *testing.T) {
	for agent, timeout := range map[string]string{"claude": `"timeout":90000`, "codex": `"tool_timeout_sec":90`, "opencode": `"timeout":90000`, "copilot-cli": `"timeout":90000`} {
		t.Run(agent, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, agent, "")
			w.manifest(agent, public+private+fmt.Sprintf(`    timeout: 90s
    native: {%s: {mine: [1.50], env: {A: b}, environment: {A: b}}}
  remote:
    server: {type: sse, url: %q, headers: {Authorization: "Bearer {token}"}, rules: Use it.}
    params: {token: {file: ~/token}}
    install: false
  verbatim:
    server: {type: stdio, command: testserver, env: {KEY: "$${HOME} {{env:HOME}} \" \x7f"}}
  where:
    server: {type: stdio, command: testserver, env: {KEY: "{root}"}}
    params: {root: {path: data}}
    cwd: data
`, agent, w.serve(testserver.Options{SSE: true, Token: "from-a-file"})))
			w.Write("~/token", "from-a-file\n")
			w.Write("data/sub/file", "")
			w.Want(0, "approve", "-y")
			project, home := w.Tree("."), w.Tree("~/")

			p := w.start("-C", "data/sub", "run", agent)
			equal(t, p.keys(), "private="+secret+" public=open remote= verbatim=${HOME} {{env:HOME}} \" \x7f where="+w.Path("data"))
			equal(t, p.report.Dir, w.Path("data/sub"))
			contains(t, string(p.Servers["private"].Entry.AppendJSON(nil)), timeout, `"mine":[1.5`)
			contains(t, p.notes(), "skmcp: the rules of remote are not passed", "skmcp: private: native env")
			equal(t, p.Servers["public"].Argv, "[testserver]")
			token := p.Servers["remote"].token()
			equal(t, len(token), 64)
			lacks(t, fmt.Sprint(p.report.Args, p.Servers["private"].Argv, p.notes()), token, secret, "from-a-file")
			lacks(t, fmt.Sprint(p.Files, p.report.Env["OPENCODE_CONFIG_CONTENT"]), secret, "from-a-file")
			if agent == "claude" || agent == "copilot-cli" {
				contains(t, p.Files["mcp.json"], "700 600 {")
			}
			equal(t, len(w.folders()), 1)

			equal(t, p.end("exit 0"), "exit status 0")
			equal(t, w.folders(), "[]")
			equal(t, w.Tree("."), project)
			equal(t, w.Tree("~/"), home)
		})
	}
}

func TestRunHandsOverOnlyWhatTheAgentLacks(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "claude, codex, copilot-cli, cursor", public+private+"    install: false\n"+
		"  other:\n    server: {type: stdio, command: testserver}\n    agents: [cursor]\n")
	w.Want(0, "apply", "-y")
	handed := func(args ...string) string {
		t.Helper()
		r, _ := w.run(append([]string{"run", "-y"}, args...)...)
		return strings.ReplaceAll(r.keys(), secret, "")
	}
	const both = "private= public=open"
	equal(t, handed("claude"), "private=")
	equal(t, handed("claude", "--", "--strict-mcp-config"), both)
	equal(t, handed("opencode"), both) // named nowhere
	equal(t, handed("opencode", "--only", "public"), "public=open")
	equal(t, handed("opencode", "--skip", "public"), "private=")
	contains(t, w.Want(1, "run", "claude", "--skip", "pubic").Stderr, `no instance "pubic"`)

	equal(t, handed("codex"), both)
	equal(t, handed("copilot-cli"), both)
	w.Write("~/.codex/config.toml", fmt.Sprintf("[projects.%q]\ntrust_level = \"trusted\"\n", w.Dir))
	w.Write("~/.copilot/config.json", fmt.Sprintf(`{"trustedFolders": [%q]}`, w.Dir))
	equal(t, handed("codex"), "private=")
	equal(t, handed("copilot-cli"), "private=")
	equal(t, handed("codex", "--", "--cd", w.Home), both)

	for _, others := range []string{".cursor/mcp.json", ".cursor/skills/.skmcp.yml", ".codex/config.toml", ".copilot/skills/.skmcp.yml"} {
		w.Write(others, "{ damaged")
	}
	equal(t, handed("claude"), "private=")
	w.Write(".mcp.json", strings.Replace(w.Read(".mcp.json"), "open", "edited", 1))
	equal(t, handed("claude"), both)
	w.Write(".mcp.json", "{ damaged")
	r, notes := w.run("run", "-y", "claude")
	equal(t, len(r.Servers), 2)
	contains(t, notes, "nothing counts as installed for claude: .mcp.json:1")
}

func TestRunGlobal(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "claude", private)
	w.Write("~/.config/skmcp/mcp.global.yml", "version: 1\nagents: [claude]\ninstances:\n"+public+
		"  here:\n    server: {type: stdio, command: testserver, env: {KEY: \"${workspaceFolder}\"}}\n    install: false\n")
	w.Want(0, "apply", "--global", "-y")
	r, _ := w.run("run", "--global", "-y", "claude")
	equal(t, r.keys(), "here="+w.Dir)
	equal(t, r.Dir, w.Dir)
}

func TestOnlyWhatIsApprovedAndAllowedStarts(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "claude, codex", private)
	for _, command := range [][]string{{"run", "claude"}, {"proxy", "codex"}, {"proxy", "acp", "some-agent"}} {
		w.run(append(command, "-y")...)
		refused := w.Want(1, command...) // so -y recorded nothing
		contains(t, refused.Stderr, "not approved on this machine: private", "-y")
		equal(t, refused.Stdout, "")
	}
	w.Want(0, "approve", "-y")
	w.run("run", "claude")
	w.manifest("claude", strings.Replace(private, "SECRET", "OTHER", 1))
	w.Want(1, "run", "claude")
	_, notes := w.run("run", "-y", "claude")
	contains(t, notes, "private will not start: the variable OTHER is not set")
	w.manifest("claude", private+"policy: {commands: [npx]}\n")
	contains(t, w.Want(1, "run", "-y", "claude").Stderr, "not an allowed command")
	w.manifest("claude", strings.Replace(private, "${SECRET}", "{key}", 1))
	contains(t, w.Want(1, "run", "-y", "claude").Stderr, "private.key has no stored value")
	w.Want(0, "apply", "-y", "--param", "private.key=kept")
	r, _ := w.run("run", "claude", "--", "--strict-mcp-config")
	equal(t, r.keys(), "private=kept")
	equal(t, w.folders(), "[]")
}

func TestAnAgentWithoutARouteRunsWithoutTheServers(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "cursor, gemini", public)
	before := w.Tree(".")
	for _, command := range [][]string{{"run", "cursor"}, {"run", "gemini"}, {"proxy", "acp", "cursor-agent"}} {
		r, notes := w.run(append(command, "--", "-x")...)
		equal(t, r.Args, "[-x]")
		contains(t, notes, "runs without public")
		equal(t, strings.Count(notes, "\n"), 1)
	}
	equal(t, w.Tree("."), before)
	equal(t, w.Tree("~/"), "map[]")
	contains(t, w.Want(1, "run", "cluade").Stderr, `"claude"`)
	contains(t, w.Want(1, "run", "claude", "hello").Stderr, "run AGENT [-- ARGS]")
	contains(t, w.Want(1, "proxy", "acp", "-y", "no-such-agent").Stderr, "command not found: no-such-agent")
	equal(t, w.folders(), "[]")
}

func TestAFailingServerShowsNoOtherInstancesSecret(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "claude", private+"  leaky:\n    server: {type: stdio, command: testserver, args: [-leak]}\n    delivery: launcher\n")
	_, stderr := w.run("run", "-y", "claude", "--only", "leaky")
	contains(t, stderr, "SECRET=<masked>")
	lacks(t, stderr, secret)
}

func TestOAuthIsNeverBrokered(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "claude", `  login:
    server: {type: http, url: "http://127.0.0.1:1/", headers: {X-Key: "${SECRET}"}, oauth: {clientId: me}}
    delivery: launcher
  unfit:
    server: {type: http, url: "http://127.0.0.1:1/{key}", oauth: {clientId: me}}
`)
	r, notes := w.run("run", "-y", "claude")
	equal(t, r.keys(), "login=")
	contains(t, r.Files["mcp.json"], `"X-Key":"${SECRET}"`, `"clientId":"me"`)
	contains(t, notes, "unfit is not passed: claude has no reference for <stored key> in url")
	_, notes = w.run("proxy", "acp", "-y", "some-agent")
	contains(t, notes, "login is not passed", "unfit is not passed")
}

func TestDryRunStartsAndResolvesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "claude, codex, opencode", private+`  ran:
    server: {type: stdio, command: testserver, args: ["{key}", "{stored}"]}
    params: {key: {command: [touch, ran]}}
`)
	w.Env = append(w.Env, `OPENCODE_CONFIG_CONTENT={"key":"`+secret+`"}`)
	before := w.Tree(".")
	for _, command := range [][]string{{"run", "claude"}, {"run", "codex"}, {"run", "opencode"}, {"proxy", "codex"}, {"proxy", "acp", "some-agent"}} {
		shown := w.Want(0, append(command, "--dry-run")...).Stdout
		contains(t, shown, "command    "+command[len(command)-1], "server     private (through the broker)", "<token>")
		lacks(t, shown, secret, "PID")
	}
	equal(t, w.Tree("."), before)
	equal(t, w.folders(), "[]")
}

func TestClaudeKeepsTheUsersArguments(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "claude", `  docs:
    server: {type: http, url: "https://Docs.example.com/mcp"}
`)
	w.Want(0, "approve", "-y")
	args := func(given ...string) (string, report) {
		t.Helper()
		r, _ := w.run(append([]string{"run", "claude", "--"}, given...)...)
		for i, arg := range r.Args {
			if flag, path, _ := strings.Cut(arg, "="); strings.HasPrefix(path, w.tmp) {
				r.Args[i] = flag + "=" + filepath.Base(path)
			}
		}
		return strings.Join(r.Args, " "), r
	}
	want := func(want string, given ...string) report {
		t.Helper()
		got, r := args(given...)
		equal(t, got, want)
		return r
	}
	want("--mcp-config a b --settings x --mcp-config=mcp.json", "--mcp-config", "a", "b", "--settings", "x")
	want("-p --mcp-config=mcp.json -- --settings", "-p", "--", "--settings")
	want("--mcp-config=mcp.json mcp list", "mcp", "list")

	w.Write("~/.claude.json", `{"mcpServers": {"mine": {"url": "https://docs.example.com/mcp/"}, "docs": {"url": "https://docs.example.com/mcp"},
		"elsewhere": {"url": "https://docs.example.com/other"}}}`)
	const denied = `"deniedMcpServers":[{"serverName":"mine"}]`
	want("--settings={" + denied + "} --mcp-config=mcp.json")
	want(`--settings={`+denied+`,"n":1.50} --mcp-config=mcp.json -- x`, "--settings", `{"n":1.50}`, "--", "x")
	want(`--settings=first --settings={`+denied+`} -p --mcp-config=mcp.json`, "--settings=first", "--settings={}", "-p")
	w.Write("s.json", `{"env": {"A": "b"}, "deniedMcpServers": [{"serverName": "x"}], "permissions": {"deny": ["Read(/keys)", "Read(//etc)"]}}`)
	for _, given := range [][]string{{"--settings", "s.json"}, {"--settings=s.json"}} {
		equal(t, want("--settings=settings.json --mcp-config=mcp.json", given...).Files["settings.json"],
			`700 600 {"deniedMcpServers":[{"serverName":"x"},{"serverName":"mine"}],"env":{"A":"b"},"permissions":{"deny":["Read(/`+w.Dir+`/keys)","Read(//etc)"]}}`)
	}
	w.Write("s.json", "{ damaged")
	want("--settings s.json --mcp-config=mcp.json", "--settings", "s.json")
}

func TestCodexHidesNamesakesAndKeepsTheUsersSettings(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "codex", private)
	w.Want(0, "approve", "-y")
	w.Write("~/.codex/config.toml", `shell_environment_policy.exclude = ["AWS_*"]
mcp_servers.private.url = "https://example.com/?key=theirs"
mcp_servers.private-run.command = "taken"
`)
	r, notes := w.run("run", "codex", "--", "exec", "--", "-c", "mcp_servers.x=1")
	equal(t, r.Servers["private-run2"].Key, secret)
	equal(t, r.Args[2:], `[-c mcp_servers.private={enabled=false,url="http://hidden.invalid"} -c shell_environment_policy.exclude=["AWS_*","SECRET","SKMCP_SESSION_TOKEN"] exec -- -c mcp_servers.x=1]`)
	contains(t, notes, "private is handed over as private-run2")

	w.Write("~/.codex/config.toml", "")
	r, _ = w.run("run", "codex", "--", "exec", `--config=shell_environment_policy.exclude=["MINE"]`, "-cmcp_servers.private.required=true", "hello")
	equal(t, r.Args[5:], `[-c shell_environment_policy.exclude=["MINE","SECRET","SKMCP_SESSION_TOKEN"] hello]`)
	equal(t, r.Servers["private"].Entry.Get("required").Text, "true")

	w.Write("~/.codex/config.toml", "[shell_environment_policy.filters]\nMINE = \"exclude\"\n")
	w.manifest("codex", private+"    name: a.b\n")
	r, _ = w.run("run", "-y", "codex", "--", "-c", `mcp_servers.mine={command="testserver"}`)
	contains(t, r.Args[3], `mcp_servers={"a.b"={`, `mine={command="testserver"}`)
	equal(t, r.Args[5], `shell_environment_policy.filters={SECRET="exclude",SKMCP_SESSION_TOKEN="exclude"}`)
}

func TestOpenCodeHidesNamesakesAndKeepsTheUsersContent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "opencode", private+public)
	w.Write("~/.config/opencode/opencode.jsonc", `{"mcp": {"public": {"type": "remote", "url": "https://example.com"}}} // mine`)
	const own = `{"n": 1.50, "text": "\u007benv:X}", "mcp": {"mine": {"command": ["testserver"]}`
	env := slices.Clone(w.Env)
	w.Env = append(env, "OPENCODE_CONFIG_CONTENT="+own+"}}")
	r, _ := w.run("run", "-y", "opencode")
	equal(t, r.keys(), "mine= private="+secret+" public-run=open public=")
	equal(t, string(r.Servers["public"].Entry.AppendJSON(nil)), `{"enabled":false}`)
	contains(t, r.Env["OPENCODE_CONFIG_CONTENT"], own)

	w.Env = append(env, "OPENCODE_CONFIG_CONTENT={"+secret)
	refused := w.Want(1, "run", "-y", "opencode").Stderr
	contains(t, refused, "OPENCODE_CONFIG_CONTENT:1")
	lacks(t, refused, secret)
}

// BenchmarkCall is one tool call by an agent, as a line to it and back.
func BenchmarkCall(b *testing.B) {
	w := newWorld(b, "claude", public+private+strings.Replace(private, "private", "limited", 1)+"    timeout: 90s\n")
	p := w.start("run", "-y", "claude")
	for _, name := range []string{"public", "private", "limited"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				equal(b, p.ask("call "+name+` echo {"text":"x"}`), `"x" <nil>`)
			}
		})
	}
	p.end("exit 0")
}

// BenchmarkStart starts an agent that does nothing, by itself and with ten servers, five of them private.
func BenchmarkStart(b *testing.B) {
	var instances string
	for i := range 5 {
		instances += strings.NewReplacer("private:", fmt.Sprint("private", i, ":"), "public:", fmt.Sprint("public", i, ":")).Replace(private + "    install: false\n" + public)
	}
	w := newWorld(b, "claude, codex, opencode, copilot-cli", instances)
	w.Want(0, "apply", "-y")
	w.Want(0, "approve", "-y")
	for _, name := range fakes {
		w.must(os.Remove(filepath.Join(w.bin, name)))
		w.must(os.Symlink("/usr/bin/true", filepath.Join(w.bin, name)))
	}
	b.Run("alone", func(b *testing.B) {
		for b.Loop() {
			w.must(w.Command("/usr/bin/true").Run())
		}
	})
	for _, agent := range []string{"claude", "codex", "opencode", "copilot-cli"} {
		b.Run(agent, func(b *testing.B) {
			var busy time.Duration // unlike the time that passes, it says something on a loaded machine too
			for b.Loop() {
				cmd := w.command("run", agent)
				w.must(cmd.Run())
				busy += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
			}
			b.ReportMetric(float64(busy.Nanoseconds())/float64(b.N), "cpu-ns/op")
		})
	}
}
