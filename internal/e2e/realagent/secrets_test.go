//go:build agents

package realagent_test

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/skmcp/skmcp/internal/e2e/realagent"
	"github.com/skmcp/skmcp/internal/testserver"
)

const (
	storedValue = `stored-7f3a $HOME "quoted"`
	bearerToken = "bearer-91c4e0"
)

// storedInstance starts only with storedValue among its arguments.
var storedInstance = `  stored:
    server: {type: stdio, command: testserver, args: [-require-arg-sha256, "` + digest(storedValue) + `", "{key}"]}
`

func wantNowhere(t *testing.T, files map[string]string, secrets ...string) {
	t.Helper()
	for name, content := range files {
		for _, secret := range secrets {
			if strings.Contains(content, secret) {
				t.Errorf("%s holds %q", name, secret)
			}
		}
	}
}

// committable returns the files that git would commit.
func committable(s *realagent.Sandbox) map[string]string {
	files := map[string]string{}
	for name := range strings.Lines(s.Git("ls-files", "--cached", "--others", "--exclude-standard")) {
		files[strings.TrimSpace(name)] = s.Read(strings.TrimSpace(name))
	}
	return files
}

// guardedInstance needs the bearer token that a command prints.
func guardedInstance(t *testing.T, s *realagent.Sandbox, name, transport string) string {
	s.Write("~/token", bearerToken+"\n")
	return fmt.Sprintf(`  %s:
    server: {type: %s, url: "%s", headers: {Authorization: "Bearer {token}"}}
    params:
      token: {command: [cat, "%s"]}
`, name, transport, serve(t, testserver.Options{Token: bearerToken, SSE: transport == "sse"}), s.Path("~/token"))
}

func applySecrets(t *testing.T, s *realagent.Sandbox, agent *realagent.Agent) {
	s.Write("mcp.project.yml", "version: 1\nagents: ["+agent.Name+"]\ninstances:\n"+storedInstance+guardedInstance(t, s, "guarded", "http"))
	s.Want(0, "apply", "-y", "--param", "stored.key="+storedValue)
	s.Trust(agent)
}

func TestRealSecrets(t *testing.T) {
	each(t, realagent.All, func(t *testing.T, s *realagent.Sandbox, agent *realagent.Agent) {
		applySecrets(t, s, agent)
		s.WantConnected(agent, "stored", "guarded")
		wantNowhere(t, committable(s), "stored-7f3a", bearerToken)

		// The control: the same entries fail with other values.
		s.Write("~/token", "another\n")
		s.Want(0, "apply", "-y", "--param", "stored.key=another")
		report := s.Servers(agent)
		wantFailed(t, report, "stored", "guarded")
	})
}

func TestRealSecretsFromSubfolderWithStateElsewhere(t *testing.T) {
	// Gemini CLI reads no project file from a subfolder.
	agents := []*realagent.Agent{realagent.Claude, realagent.Codex, realagent.OpenCode, realagent.Copilot}
	each(t, agents, func(t *testing.T, s *realagent.Sandbox, agent *realagent.Agent) {
		s.Setenv("XDG_STATE_HOME", s.Path("~/other state"))
		s.Subfolder = "src/deep"
		s.Write(path.Join(s.Subfolder, "main.go"), "package main\n")
		applySecrets(t, s, agent)
		if len(s.Tree("~/other state/skmcp")) == 0 {
			t.Fatal("the approvals are not under XDG_STATE_HOME")
		}
		s.WantConnected(agent, "stored", "guarded")
	})
}

func TestRealCodexReachesSSEThroughLauncher(t *testing.T) {
	t.Parallel()
	s := realagent.New(t)
	s.Write("mcp.project.yml", fmt.Sprintf(`version: 1
agents: [codex]
instances:
  events:
    server: {type: sse, url: "%s"}
    delivery: launcher
%s    delivery: launcher
`, serve(t, testserver.Options{SSE: true}), guardedInstance(t, s, "guarded", "sse")))
	s.Want(0, "apply", "-y")
	s.Trust(realagent.Codex)
	s.WantConnected(realagent.Codex, "events", "guarded")
	wantNowhere(t, committable(s), bearerToken)
}
