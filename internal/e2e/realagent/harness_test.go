//go:build agents

package realagent_test

import (
	"crypto/sha256"
	"fmt"
	"net/http/httptest"
	"testing"

	"github.com/skmcp/skmcp/internal/e2e/realagent"
	"github.com/skmcp/skmcp/internal/testserver"
)

func TestMain(m *testing.M) { realagent.Main(m) }

// each runs a test for each agent, in a sandbox of its own.
func each(t *testing.T, agents []*realagent.Agent, test func(*testing.T, *realagent.Sandbox, *realagent.Agent)) {
	t.Parallel()
	for _, agent := range agents {
		t.Run(agent.Name, func(t *testing.T) {
			t.Parallel()
			test(t, realagent.New(t), agent)
		})
	}
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func serve(t *testing.T, options testserver.Options) string {
	server := httptest.NewServer(testserver.Handler(options))
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	return server.URL + "/mcp"
}

// wantFailed wants each server to have been tried, in vain.
func wantFailed(t *testing.T, report realagent.Report, names ...string) {
	t.Helper()
	for _, name := range names {
		if status := report.Status[name]; status == "" || status == "pending" || status == realagent.Connected {
			t.Errorf("%s is %q, want a failure\n%s", name, status, report.Output)
		}
	}
}

// The control of every other test: a server that cannot work is not reported as connected.
func TestRealAgentsReportFailures(t *testing.T) {
	each(t, realagent.All, func(t *testing.T, s *realagent.Sandbox, agent *realagent.Agent) {
		s.Write("mcp.project.yml", fmt.Sprintf(`version: 1
agents: [%s]
instances:
  works:
    server: {type: stdio, command: testserver}
  wrong-argument:
    server: {type: stdio, command: testserver, args: [-require-arg-sha256, "%s", wrong]}
  wrong-token:
    server: {type: http, url: "%s", headers: {Authorization: "Bearer ${GUESS}"}}
`, agent.Name, digest("right"), serve(t, testserver.Options{Token: "right"})))
		s.Setenv("GUESS", "wrong")
		s.Want(0, "apply", "-y")
		s.Trust(agent)
		report := s.Servers(agent)
		if report.Status["works"] != realagent.Connected {
			t.Errorf("the server that works is %q\n%s", report.Status["works"], report.Output)
		}
		wantFailed(t, report, "wrong-argument", "wrong-token")
	})
}

func TestRealAgentsSpeakACP(t *testing.T) {
	each(t, []*realagent.Agent{realagent.OpenCode, realagent.Copilot, realagent.Gemini}, func(t *testing.T, s *realagent.Sandbox, agent *realagent.Agent) {
		s.Trust(agent)
		if s.Start(agent.Command(agent.ACPArgs)...).ACPSession("[]") == "" {
			t.Error("the session has no id")
		}
	})
}
