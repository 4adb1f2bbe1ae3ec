//go:build agents

package realagent

import (
	"strings"
)

// Agent is one real command-line agent.
type Agent struct {
	// Name is its name in a manifest, and Program that of its executable.
	Name, Program string
	// Override is the variable that moves its global files.
	Override string
	// ListArgs make it report its servers. For Codex they start the app server: see [Process.CodexServers].
	ListArgs []string
	// Parse reads what it prints for ListArgs. Codex has none.
	Parse func(output string) map[string]string
	// ACPArgs make it speak ACP, if it can.
	ACPArgs []string

	prompt func(modelURL string) []string
	env    func(modelURL string) []string
	trust  func(*Sandbox)
}

// Connected is the status of a server that works. Any other is the agent's own word.
const Connected = "connected"

// All are the five agents.
var All = []*Agent{Claude, Codex, OpenCode, Copilot, Gemini}

// Claude is Claude Code. It reports from a session, since "mcp list" leaves out the servers of --mcp-config.
var Claude = &Agent{
	Name: "claude", Program: "claude", Override: "CLAUDE_CONFIG_DIR",
	ListArgs: []string{"-p", "hello", "--output-format", "stream-json", "--verbose"},
	Parse:    parseClaude,
	prompt:   func(string) []string { return []string{"-p", "hello"} },
	env: func(url string) []string {
		return []string{"ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=unused", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "MCP_CONNECTION_NONBLOCKING=false", "MCP_CONNECT_TIMEOUT_MS=60000"}
	},
	trust: trustClaude,
}

// Codex is OpenAI's Codex.
var Codex = &Agent{
	Name: "codex", Program: "codex", Override: "CODEX_HOME",
	ListArgs: []string{"app-server"},
	prompt: func(url string) []string {
		return []string{"exec", "-c", `model_provider="stub"`, "-c", `model_providers.stub={name="stub",base_url="` + url + `/v1"}`, "hello"}
	},
	env:   func(string) []string { return nil },
	trust: trustCodex,
}

// OpenCode is OpenCode.
var OpenCode = &Agent{
	Name: "opencode", Program: "opencode", Override: "XDG_CONFIG_HOME",
	ListArgs: []string{"mcp", "list"},
	Parse:    parseOpenCode,
	ACPArgs:  []string{"acp"},
	// It reaches the model by Claude's variables.
	prompt: func(string) []string { return []string{"run", "--model", "anthropic/claude-sonnet-4-5", "hello"} },
	env: func(string) []string {
		return []string{"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1"}
	},
	trust: func(*Sandbox) {},
}

// Copilot is Copilot CLI, which starts servers only for a session.
var Copilot = &Agent{
	Name: "copilot-cli", Program: "copilot", Override: "COPILOT_HOME",
	ListArgs: []string{"-p", "hello", "--output-format", "json"},
	Parse:    parseCopilot,
	ACPArgs:  []string{"--acp"},
	prompt:   func(string) []string { return []string{"-p", "hello"} },
	env: func(url string) []string {
		return []string{"COPILOT_PROVIDER_BASE_URL=" + url + "/v1", "COPILOT_MODEL=gpt-4.1", "COPILOT_OFFLINE=true"}
	},
	trust: trustCopilot,
}

// Gemini is Gemini CLI. Its list shows a handshake and a ping; only a session lists tools.
var Gemini = &Agent{
	Name: "gemini", Program: "gemini", Override: "GEMINI_CLI_HOME",
	ListArgs: []string{"mcp", "list"},
	Parse:    parseGemini,
	ACPArgs:  []string{"--acp"},
	prompt:   func(string) []string { return []string{"--model", "gemini-2.5-flash", "-p", "hello"} },
	env: func(url string) []string {
		return []string{"GOOGLE_GEMINI_BASE_URL=" + url, "GEMINI_API_KEY=unused"}
	},
	trust: trustGemini,
}

// Command returns the agent's command line. A wrapper, such as
// "skmcp", "run", "claude", "--", stands in place of the program.
func (a *Agent) Command(args []string, wrapper ...string) []string {
	if len(wrapper) == 0 {
		wrapper = []string{a.Program}
	}
	return append(append([]string{}, wrapper...), args...)
}

// Report is what an agent said of its servers.
type Report struct {
	// Status is by server name. A server that the agent did not load is absent.
	Status map[string]string
	// Output is all that it printed.
	Output string
}

// Servers runs an agent, behind a wrapper if there is one, until it has reported its servers.
func (s *Sandbox) Servers(agent *Agent, wrapper ...string) Report {
	s.t.Helper()
	process := s.Start(agent.Command(agent.ListArgs, wrapper...)...)
	if agent.Parse == nil {
		status := process.CodexServers(process.CodexThread())
		result := process.Close()
		return Report{status, result.Stdout + result.Stderr}
	}
	result := process.Close()
	output := result.Stdout + "\n" + result.Stderr
	return Report{agent.Parse(output), output}
}

// WantConnected fails the test unless the agent connects to each named server.
func (s *Sandbox) WantConnected(agent *Agent, names ...string) {
	s.t.Helper()
	report := s.Servers(agent)
	for _, name := range names {
		if report.Status[name] != Connected {
			s.t.Fatalf("%s did not connect to %s: %q\n%s", agent.Name, name, report.Status, report.Output)
		}
	}
}

// Prompt runs one prompt, behind a wrapper if there is one, and returns what the model was sent.
func (s *Sandbox) Prompt(agent *Agent, wrapper ...string) string {
	s.t.Helper()
	s.Model.Take()
	result := s.Start(agent.Command(agent.prompt(s.Model.URL), wrapper...)...).Close()
	sent := s.Model.Take()
	if !strings.Contains(sent, "hello") {
		s.t.Fatalf("%s sent the model no prompt\n%s%s", agent.Name, result.Stdout, result.Stderr)
	}
	return sent
}
