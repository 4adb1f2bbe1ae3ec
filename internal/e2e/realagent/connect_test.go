//go:build agents

package realagent_test

import (
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skmcp/skmcp/internal/e2e/realagent"
)

const (
	globalManifest = "~/.config/skmcp/mcp.global.yml"
	variableValue  = "value of the variable"
)

// everythingManifest has server-everything on stdio and on HTTP, and a server
// that starts only if an env reference brings it the variable's value.
func everythingManifest(t *testing.T, s *realagent.Sandbox, agents string) string {
	s.Setenv("TEAM_TOKEN", variableValue)
	return fmt.Sprintf(`version: 1
agents: [%s]
instances:
  local:
    server: {type: stdio, command: %s, args: [stdio], env: {TEAM_TOKEN: "${TEAM_TOKEN}"}}
    timeout: 90s
  remote:
    server: {type: http, url: "%s"}
  picky:
    server: {type: stdio, command: testserver, args: [-require-env, "TEAM_TOKEN=%s"], env: {TEAM_TOKEN: "${TEAM_TOKEN}"}}
`, agents, realagent.Everything, everythingOnHTTP(t, s), digest(variableValue))
}

func everythingOnHTTP(t *testing.T, s *realagent.Sandbox) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := free.Addr().(*net.TCPAddr)
	_ = free.Close()
	s.Start("env", fmt.Sprint("PORT=", address.Port), realagent.Everything, "streamableHttp")
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if connection, err := net.Dial("tcp", address.String()); err == nil {
			_ = connection.Close()
			return "http://" + address.String() + "/mcp"
		}
	}
	t.Fatal("server-everything does not listen")
	return ""
}

// wantNative fails unless agents reach the servers by their own references.
func wantNative(t *testing.T, s *realagent.Sandbox, args ...string) {
	t.Helper()
	for _, change := range s.Plan(args...).Changes {
		if change.Launcher {
			t.Fatalf("%s would reach %s through the launcher", change.Agent, change.Instance)
		}
	}
}

func TestRealProject(t *testing.T) {
	each(t, realagent.All, func(t *testing.T, s *realagent.Sandbox, agent *realagent.Agent) {
		s.Write("mcp.project.yml", everythingManifest(t, s, agent.Name))
		wantNative(t, s)
		s.Want(0, "apply", "-y")
		s.Trust(agent)
		s.WantConnected(agent, "local", "remote", "picky")
		wantNowhere(t, s.Tree("."), variableValue)
		s.Want(0, "plan", "--detailed-exitcode")
	})
}

func TestRealGlobal(t *testing.T) {
	each(t, realagent.All, func(t *testing.T, s *realagent.Sandbox, agent *realagent.Agent) {
		s.Write(globalManifest, everythingManifest(t, s, agent.Name))
		wantNative(t, s, "--global")
		s.Trust(agent)
		s.Want(0, "apply", "--global", "-y")
		s.WantConnected(agent, "local", "remote", "picky")
		s.Want(0, "plan", "--global", "--detailed-exitcode")
		if project := s.Tree("."); len(project) > 0 {
			t.Errorf("the project has files: %q", project)
		}
	})
}

// The launcher entry shows that skmcp, too, finds its files when the agent starts it.
func TestRealGlobalUnderOverride(t *testing.T) {
	each(t, realagent.All, func(t *testing.T, s *realagent.Sandbox, agent *realagent.Agent) {
		s.Setenv(agent.Override, s.Path("~/else where"))
		manifest := globalManifest
		if agent.Override == "XDG_CONFIG_HOME" {
			manifest = "~/else where/skmcp/mcp.global.yml"
		}
		s.Write(manifest, everythingManifest(t, s, agent.Name)+storedInstance)
		s.Trust(agent)
		s.Want(0, "apply", "--global", "-y", "--param", "stored.key="+storedValue)
		for path, content := range s.Tree("~/") {
			if strings.Contains(content, realagent.Everything) && !strings.HasPrefix(path, "else where/") && !strings.Contains(path, "skmcp/") {
				t.Errorf("%s was written although %s is set", path, agent.Override)
			}
		}
		s.WantConnected(agent, "local", "remote", "picky", "stored")
		s.Want(0, "plan", "--global", "--detailed-exitcode")
	})
}

func TestRealSharedEntry(t *testing.T) {
	each(t, []*realagent.Agent{realagent.Claude, realagent.Copilot}, func(t *testing.T, s *realagent.Sandbox, agent *realagent.Agent) {
		s.Write("mcp.project.yml", everythingManifest(t, s, "claude, copilot-cli"))
		s.Want(0, "apply", "-y")
		var holders []string
		for path, content := range s.Tree(".") {
			for range strings.Count(content, `"`+realagent.Everything+`"`) {
				holders = append(holders, path)
			}
		}
		if fmt.Sprint(holders) != "[.mcp.json]" {
			t.Fatalf("the entry is in %q, want it once in .mcp.json", holders)
		}
		s.Trust(agent)
		s.WantConnected(agent, "local", "remote", "picky")
	})
}

const rewrittenManifest = `version: 1
agents: [%s]
instances:
  bare:
    server: {type: stdio, command: testserver}
  full:
    server: {type: stdio, command: testserver, args: [one, "two words"], env: {MODE: fast, TOKEN: "${TOKEN}"}}
    timeout: 90s
  remote:
    server: {type: http, url: "http://127.0.0.1:1/mcp", headers: {Authorization: "Bearer ${TOKEN}", X-Team: core}}
  login:
    server: {type: http, url: "http://127.0.0.1:1/login", oauth: {clientId: id, callbackPort: 4321, scopes: [read, write]}}
  launched:
    server: {type: stdio, command: testserver}
    delivery: launcher
`

func TestRealMCPAddIsNoDrift(t *testing.T) {
	commands := map[*realagent.Agent][]string{
		realagent.Claude:  {"mcp", "add", "--scope", "user", "theirs", "--", "testserver"},
		realagent.Codex:   {"mcp", "add", "theirs", "--", "testserver"},
		realagent.Copilot: {"mcp", "add", "theirs", "--", "testserver"},
		realagent.Gemini:  {"mcp", "add", "--scope", "user", "theirs", "testserver"},
	}
	each(t, slices.Collect(maps.Keys(commands)), func(t *testing.T, s *realagent.Sandbox, agent *realagent.Agent) {
		s.Write(globalManifest, fmt.Sprintf(rewrittenManifest, agent.Name))
		s.Want(0, "apply", "--global", "-y")
		if result := s.Start(agent.Command(commands[agent])...).Close(); result.Code != 0 {
			t.Fatalf("mcp add failed: %+v", result)
		}
		s.Want(0, "plan", "--global", "--detailed-exitcode")
		if found := s.Plan("--global").Summary.Unmanaged; found != 1 {
			t.Fatalf("%d unmanaged entries, want the one that the agent added", found)
		}
		s.Want(0, "destroy", "--global", "-y")
		s.Trust(agent)
		if report := s.Servers(agent); report.Status["theirs"] != realagent.Connected || report.Status["bare"] != "" {
			t.Errorf("after destroy the agent has %q\n%s", report.Status, report.Output)
		}
	})
}

func TestRealOpenCodeSchemaIsNoDrift(t *testing.T) {
	t.Parallel()
	s := realagent.New(t)
	files := []string{"opencode.json", "~/.config/opencode/opencode.json"}
	for _, file := range files {
		s.Write(file, "{\n  \"autoupdate\": false\n}\n")
	}
	s.Write("mcp.project.yml", fmt.Sprintf(rewrittenManifest, "opencode"))
	s.Write(globalManifest, "version: 1\nagents: [opencode]\ninstances:\n  mine:\n    server: {type: stdio, command: testserver}\n")
	s.Want(0, "apply", "-y")
	s.Want(0, "apply", "--global", "-y")
	wantSchema := func(want bool) {
		for _, file := range files {
			if strings.Contains(s.Read(file), "$schema") != want {
				t.Fatalf("want $schema in %s: %t\n%s", file, want, s.Read(file))
			}
		}
	}
	wantSchema(false)
	s.WantConnected(realagent.OpenCode, "bare", "full", "launched", "mine")
	wantSchema(true)
	s.Want(0, "plan", "--detailed-exitcode")
	s.Want(0, "plan", "--global", "--detailed-exitcode")
}

// The hint about trust is there exactly while the agent leaves the project's servers alone.
func TestRealTrustHint(t *testing.T) {
	each(t, []*realagent.Agent{realagent.Codex, realagent.Copilot, realagent.Gemini}, func(t *testing.T, s *realagent.Sandbox, agent *realagent.Agent) {
		s.Write("mcp.project.yml", "version: 1\nagents: ["+agent.Name+"]\ninstances:\n  docs:\n    server: {type: stdio, command: testserver}\n")
		s.Want(0, "apply", "-y")
		for _, trusted := range []bool{false, true} {
			if trusted {
				s.Trust(agent)
			}
			if list := s.Want(0, "list").Stdout; strings.Contains(list, "does not trust") == trusted {
				t.Errorf("trusted: %t, but list says\n%s", trusted, list)
			}
			if report := s.Servers(agent); trusted != (report.Status["docs"] == realagent.Connected) {
				t.Errorf("trusted: %t, but the agent says\n%s", trusted, report.Output)
			}
		}
	})
}

// Gemini CLI's own list stops short of the tools.
func TestRealGeminiOffersTools(t *testing.T) {
	t.Parallel()
	s := realagent.New(t)
	s.Write("mcp.project.yml", everythingManifest(t, s, "gemini"))
	s.Want(0, "apply", "-y")
	s.Trust(realagent.Gemini)
	// A run without a terminal offers no tool that it would have to ask about.
	sent := s.Prompt(realagent.Gemini, "gemini", "--allowed-mcp-server-names=local,remote,picky")
	wantSent(t, sent, map[string]bool{"mcp_local_echo": true, "mcp_remote_echo": true, "mcp_picky_echo": true})
}
