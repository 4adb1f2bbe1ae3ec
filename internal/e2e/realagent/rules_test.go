//go:build agents

package realagent_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skmcp/skmcp/internal/e2e/realagent"
)

const (
	rules        = "Ask the docs server before guessing."
	instructions = "Our team indents with three spaces."
)

func rulesManifest(agents string) string {
	return fmt.Sprintf("version: 1\nagents: [%s]\ninstances:\n  docs:\n    server: {type: stdio, command: testserver, rules: %s}\n", agents, rules)
}

func wantSent(t *testing.T, sent string, want map[string]bool) {
	t.Helper()
	for text, wanted := range want {
		if strings.Contains(sent, text) != wanted {
			t.Errorf("want the model to be sent %q: %t", text, wanted)
		}
	}
}

func TestRealRulesArrive(t *testing.T) {
	each(t, realagent.All, func(t *testing.T, s *realagent.Sandbox, agent *realagent.Agent) {
		s.Write("mcp.project.yml", rulesManifest(agent.Name))
		s.Trust(agent)
		s.Want(0, "apply", "-y")
		wantSent(t, s.Prompt(agent), map[string]bool{rules: true})
		s.Want(0, "destroy", "-y")
		wantSent(t, s.Prompt(agent), map[string]bool{rules: false})
	})
}

func TestRealGlobalRulesArrive(t *testing.T) {
	each(t, realagent.All, func(t *testing.T, s *realagent.Sandbox, agent *realagent.Agent) {
		s.Write(globalManifest, rulesManifest(agent.Name))
		s.Trust(agent)
		s.Want(0, "apply", "--global", "-y")
		wantSent(t, s.Prompt(agent), map[string]bool{rules: true})
	})
}

func TestRealRulesHideNoInstructions(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		existing, agents string
		agent            *realagent.Agent
		// reads says that the agent reads the existing file.
		reads bool
	}{
		{"AGENTS.md", "claude", realagent.Claude, true},
		{"AGENTS.md", "claude, codex, opencode", realagent.Claude, true},
		{"AGENTS.md", "claude, codex, opencode", realagent.Codex, true},
		{"CLAUDE.md", "codex, opencode", realagent.OpenCode, true},
		{"CLAUDE.md", "codex, opencode", realagent.Codex, false},
	} {
		t.Run(fmt.Sprintf("%s for %s in %s", c.existing, c.agents, c.agent.Name), func(t *testing.T) {
			t.Parallel()
			s := realagent.New(t)
			s.Write(c.existing, instructions+"\n")
			s.Write("mcp.project.yml", rulesManifest(c.agents))
			s.Trust(c.agent)
			s.Want(0, "apply", "-y")
			wantSent(t, s.Prompt(c.agent), map[string]bool{rules: true, instructions: c.reads})
		})
	}
}

// In a monorepo the instructions lie above the manifest's folder.
func TestRealRulesHideNoInstructionsAbove(t *testing.T) {
	existing := map[*realagent.Agent]string{realagent.Claude: "AGENTS.md", realagent.OpenCode: "CLAUDE.md"}
	each(t, []*realagent.Agent{realagent.Claude, realagent.OpenCode}, func(t *testing.T, s *realagent.Sandbox, agent *realagent.Agent) {
		s.Subfolder = "app"
		s.Write(existing[agent], instructions+"\n")
		s.Write("app/mcp.project.yml", rulesManifest(agent.Name))
		s.Trust(agent)
		wantSent(t, s.Prompt(agent), map[string]bool{instructions: true})
		s.Want(0, "-C", "app", "apply", "-y")
		wantSent(t, s.Prompt(agent), map[string]bool{rules: true, instructions: true})
	})
}
