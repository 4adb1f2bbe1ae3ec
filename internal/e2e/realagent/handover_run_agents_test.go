//go:build agents

package realagent_test

import (
	"fmt"
	"io/fs"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/skmcp/skmcp/internal/e2e/realagent"
	"github.com/skmcp/skmcp/internal/testserver"
)

const handedSecret, handedBearer = "stdio-s3cret-for-one-run", "bearer-s3cret-for-one-run"

// handover is a user with two servers of their own, and a manifest with four, none of them installed.
type handover struct {
	*realagent.Sandbox
	t     *testing.T
	agent *realagent.Agent
	// outside holds what the test records, away from the folders that it searches.
	outside, remote string
}

func newHandover(t *testing.T, s *realagent.Sandbox, agent *realagent.Agent) *handover {
	h := &handover{Sandbox: s, t: t, agent: agent, outside: t.TempDir()}
	log := filepath.Join(h.outside, "log")
	listen := func(options testserver.Options) string {
		options.Log = log
		server := httptest.NewServer(testserver.Handler(options))
		t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
		return server.URL + "/mcp"
	}
	h.remote = listen(testserver.Options{Name: "handed-remote", Token: handedBearer})
	// The user's clash is remote and ours is not, which no agent could merge.
	s.Write("~/.config/skmcp/mcp.global.yml", fmt.Sprintf(`version: 1
agents: [%s]
instances:
  own:
    server: {type: stdio, command: testserver, args: [-name, own, -log, %q]}
  clash:
    server: {type: http, url: %q}
`, agent.Name, log, listen(testserver.Options{Name: "their-clash"})))
	s.Want(0, "apply", "--global", "-y")
	s.Write("mcp.project.yml", fmt.Sprintf(`version: 1
agents: [%[1]s]
instances:
  handed-private:
    server:
      type: stdio
      command: testserver
      args: [-name, handed-private, -log, %[2]q, -require-env, "KEY=%[3]s"]
      env: {KEY: "${HANDED_KEY}"}
  handed-remote:
    server: {type: http, url: %[4]q, headers: {Authorization: "Bearer ${HANDED_BEARER}"}}
    timeout: 90s
  handed-public:
    server: {type: http, url: %[5]q}
  clash:
    server: {type: stdio, command: testserver, args: [-name, our-clash, -log, %[2]q]}
`, agent.Name, log, digest(handedSecret), h.remote, listen(testserver.Options{Name: "handed-public"})))
	s.Setenv("HANDED_KEY", handedSecret)
	s.Setenv("HANDED_BEARER", handedBearer)
	s.Want(0, "approve", "-y")
	s.Trust(agent)
	return h
}

// await waits until each server has listed its tools, and empties the log.
func (h *handover) await(names ...string) {
	h.t.Helper()
	path := filepath.Join(h.outside, "log")
	var log []byte
	for deadline := time.Now().Add(2 * time.Minute); len(names) > 0; time.Sleep(50 * time.Millisecond) {
		log, _ = os.ReadFile(path) // there is none until a server writes it
		for len(names) > 0 && strings.Contains("\n"+string(log), "\n"+names[0]+" listed") {
			names = names[1:]
		}
		if time.Now().After(deadline) {
			h.t.Fatalf("%s did not list the tools of %s:\n%s", h.agent.Name, names[0], log)
		}
	}
	// Gemini CLI starts its own servers before any session, and the session's replace them there.
	if strings.Contains(string(log), "their-clash") && h.agent != realagent.Gemini {
		h.t.Errorf("the user's server of the same name was started too:\n%s", log)
	}
	_ = os.Remove(path)
}

var handedServers = []string{"own", "handed-private", "handed-remote", "handed-public", "our-clash"}

// wantNoTrace searches the project and the home folder, and then starts the agent without skmcp.
func (h *handover) wantNoTrace(tokens []string) {
	h.t.Helper()
	if len(tokens) == 0 {
		h.t.Error("no token was seen, so none can be searched for")
	}
	for _, root := range []string{h.Dir, h.Home} {
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			content, err := os.ReadFile(path)
			for _, secret := range append([]string{handedSecret, handedBearer}, tokens...) {
				if strings.Contains(string(content), secret) {
					h.t.Errorf("%s holds %.8s...", path, secret)
				}
			}
			settings := strings.Contains(" .claude.json .mcp.json config.toml config.json mcp-config.json settings.json settings.local.json opencode.json opencode.jsonc ", " "+entry.Name()+" ")
			if settings && (strings.Contains(string(content), "handed-") || strings.Contains(string(content), "clash-run")) {
				h.t.Errorf("%s names a server of the run", path)
			}
			return err
		})
		if err != nil {
			h.t.Fatal(err)
		}
	}
	if left, _ := filepath.Glob(filepath.Join(filepath.Dir(h.Home), "tmp", "skmcp-run-*")); len(left) > 0 {
		h.t.Errorf("the private folder is still there: %q", left)
	}
	h.Setenv("HANDED_KEY", "")
	h.Setenv("HANDED_BEARER", "")
	if plain := h.Servers(h.agent); plain.Status["own"] != realagent.Connected || plain.Status["clash"] != realagent.Connected ||
		strings.Contains(fmt.Sprint(plain.Status), "handed-") || plain.Status["clash-run"] != "" {
		h.t.Errorf("a plain start has %q\n%s", plain.Status, plain.Output)
	}
}

// watchTokens collects the token of each shim of this sandbox, until what it returns is called.
func (h *handover) watchTokens() (stop func() []string) {
	seen, stopping, stopped := map[string]bool{}, make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			commands, _ := filepath.Glob("/proc/[0-9]*/cmdline")
			for _, path := range commands {
				if command, _ := os.ReadFile(path); strings.Contains(string(command), "\x00shim\x00"+filepath.Dir(h.Home)+"/") {
					environment, _ := os.ReadFile(filepath.Join(filepath.Dir(path), "environ"))
					if _, rest, found := strings.Cut(string(environment), "SKMCP_SESSION_TOKEN="); found {
						seen[rest[:64]] = true
					}
				}
			}
			select {
			case <-stopping:
				return
			case <-time.After(15 * time.Millisecond):
			}
		}
	}()
	return func() (tokens []string) {
		close(stopping)
		<-stopped
		for token := range seen {
			tokens = append(tokens, token)
		}
		return tokens
	}
}

func TestRealRunHandsServersOver(t *testing.T) {
	each(t, []*realagent.Agent{realagent.Claude, realagent.Codex, realagent.OpenCode, realagent.Copilot}, func(t *testing.T, s *realagent.Sandbox, agent *realagent.Agent) {
		h := newHandover(t, s, agent)
		tokens := h.watchTokens()
		sent := s.Prompt(agent, "skmcp", "run", agent.Name, "--")
		h.await(handedServers...)
		if strings.Contains(sent, handedSecret) || strings.Contains(sent, handedBearer) {
			t.Error("the model was sent a secret")
		}
		h.wantNoTrace(tokens())
	})
}

func TestRealProxyACPHandsServersOver(t *testing.T) {
	each(t, []*realagent.Agent{realagent.OpenCode, realagent.Copilot, realagent.Gemini}, func(t *testing.T, s *realagent.Sandbox, agent *realagent.Agent) {
		h := newHandover(t, s, agent)
		tokens := h.watchTokens()
		process := s.Start(agent.Command(agent.ACPArgs, "skmcp", "proxy", "acp", "--", agent.Program)...)
		client := httptest.NewServer(testserver.Handler(testserver.Options{Name: "client", Log: filepath.Join(h.outside, "log")}))
		t.Cleanup(func() { client.CloseClientConnections(); client.Close() })
		session := process.ACPSession(fmt.Sprintf(`[{"type":"http","name":"client","url":%q,"headers":[]}]`, client.URL))
		// Some agents connect only for a prompt, which the test model refuses.
		process.Send(fmt.Sprintf(`{"jsonrpc":"2.0","id":"p","method":"session/prompt","params":{"sessionId":%q,"prompt":[{"type":"text","text":"hello"}]}}`, session))
		h.await(append(handedServers, "client")...)
		if err := process.Cmd.Process.Signal(syscall.SIGTERM); err != nil { // as an editor ends its agent
			t.Fatal(err)
		}
		process.Close()
		h.wantNoTrace(tokens())
	})
}

func TestRealProxyCodexHandsServersToEachThread(t *testing.T) {
	t.Parallel()
	s := realagent.New(t)
	h := newHandover(t, s, realagent.Codex)
	tokens := h.watchTokens()
	command := []string{"skmcp", "proxy", "codex", "--", "-c", `mcp_servers.flag={command="testserver"}`,
		"-c", `model_provider="stub"`, "-c", `model_providers.stub={name="stub",base_url="` + s.Model.URL + `/v1"}`}
	var process *realagent.Process
	open := func(method, params string) string {
		var opened struct{ Thread struct{ ID string } }
		process.Call(method, fmt.Sprintf(`{%s,"config":{"mcp_servers.dotted":{"command":"testserver"}}}`, params), &opened)
		status := process.CodexServers(opened.Thread.ID)
		for _, name := range []string{"own", "flag", "dotted", "handed-private", "handed-remote", "handed-public", "clash-run"} {
			if status[name] != realagent.Connected {
				t.Fatalf("after %s, %s is not connected: %q", method, name, status)
			}
		}
		h.await(handedServers...)
		return opened.Thread.ID
	}
	process = s.Start(command...)
	process.CodexInitialize()
	thread := open("thread/start", fmt.Sprintf(`"cwd":%q`, s.Dir))
	// Codex keeps a thread only once it has had a turn.
	process.Call("turn/start", fmt.Sprintf(`{"threadId":%q,"input":[{"type":"text","text":"hello"}]}`, thread), nil)
	for deadline := time.Now().Add(time.Minute); s.Model.Take() == "" && time.Now().Before(deadline); {
		time.Sleep(50 * time.Millisecond)
	}
	process.Close()
	process = s.Start(command...)
	process.CodexInitialize()
	open("thread/resume", fmt.Sprintf(`"threadId":%q`, thread))
	open("thread/fork", fmt.Sprintf(`"threadId":%q`, thread))
	process.Close()
	h.wantNoTrace(tokens())
}

func TestRealRunClaudeDeniesADoubleAndKeepsTheUsersFlags(t *testing.T) {
	t.Parallel()
	s := realagent.New(t)
	h := newHandover(t, s, realagent.Claude)
	s.Write("mine.json", fmt.Sprintf(`{"mcpServers": {"extra": {"command": "testserver"},
		"double": {"type": "http", "url": %q, "headers": {"Authorization": "Bearer ${HANDED_BEARER}"}}}}`, h.remote))
	s.Write("my-settings.json", `{"deniedMcpServers": [{"serverName": "own"}]}`)
	status := s.Servers(realagent.Claude, "skmcp", "run", "claude", "--", "--mcp-config=mine.json", "--settings", "my-settings.json").Status
	for name, want := range map[string]bool{"extra": true, "handed-remote": true, "double": false, "own": false} {
		if want != (status[name] == realagent.Connected) {
			t.Errorf("%s is %q", name, status[name])
		}
	}
}

func TestRealRunCodexInAnUntrustedProject(t *testing.T) {
	t.Parallel()
	s := realagent.New(t)
	s.Write("mcp.project.yml", `version: 1
agents: [codex]
instances:
  a.b: # installed as a remote server and handed over as a shim, so the two must not merge
    server: {type: http, url: "`+serve(t, testserver.Options{Token: "value"})+`", headers: {Authorization: "Bearer ${KEY}"}}
  plain:
    server: {type: stdio, command: testserver, args: ["\"\\\x7f"]}
`)
	s.Setenv("KEY", "value")
	s.Want(0, "apply", "-y")
	if report := s.Servers(realagent.Codex, "skmcp", "run", "codex", "--"); report.Status["plain"] != realagent.Connected ||
		report.Status["a.b-run"] != realagent.Connected || report.Status["a.b"] == realagent.Connected {
		t.Errorf("the servers are %q\n%s", report.Status, report.Output)
	}
}
