//go:build unix

package host_test

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/pelletier/go-toml/v2"

	"github.com/skmcp/skmcp/model"
)

// report is what a fake agent prints, as one line, once it has started or opened a session.
type report struct {
	PID  int
	Dir  string
	Args []string
	Env  map[string]string
	// Files has the mode of each private file's folder, its own mode and its content.
	Files map[string]string
	// Request is the line that opened the session.
	Request string
	Servers map[string]server
}

// server is an entry as the agent got it, and the value of KEY in its process, or the failure.
type server struct {
	Entry       model.Value
	Argv, Env   []string
	Key, Failed string
}

// fakeAgent reads its servers as the agent of that name does, and connects to the stdio ones.
func fakeAgent(name string) {
	r := report{PID: os.Getpid(), Args: os.Args[1:], Env: map[string]string{}, Files: map[string]string{}}
	r.Dir, _ = os.Getwd()
	for _, pair := range os.Environ() {
		key, value, _ := strings.Cut(pair, "=")
		r.Env[key] = value
	}
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		for s := range signals {
			fmt.Println(s)
		}
	}()
	sessions := map[string]*mcp.ClientSession{}
	r.connect(r.launchEntries(name), sessions)
	for lines := bufio.NewReader(os.Stdin); ; {
		line, err := lines.ReadString('\n')
		message, words := parse(line), append(strings.Fields(line[:min(len(line), 100)]), "")
		switch method, params := message.Get("method").Text, message.Get("params"); {
		case method == "initialize":
			fmt.Printf(`{"id":%s,"method":"a request of the same id"}`+"\n", message.Get("id").AppendJSON(nil))
			fmt.Printf(`{"id":%s,"result":{"agentCapabilities":{"mcpCapabilities":{"http":true}}}}`+"\n", message.Get("id").AppendJSON(nil))
		case params.Has("mcpServers") && strings.HasPrefix(method, "session/"), params.Has("config", "mcp_servers"):
			entries := params.Get("config", "mcp_servers")
			for _, item := range params.Get("mcpServers").Items {
				entries = entries.With(item.Get("name").Text, item)
			}
			r.Request = line
			r.connect(entries, sessions)
		case words[0] == "call":
			answer, err := call(sessions[words[1]], words[2], json.RawMessage(words[3]))
			fmt.Printf("%q %v\n", answer, err)
		case words[0] == "exit":
			code, _ := strconv.Atoi(words[1])
			os.Exit(code)
		case words[0] == "raise":
			number, _ := strconv.Atoi(words[1])
			signal.Reset()
			_ = syscall.Kill(os.Getpid(), syscall.Signal(number))
		default:
			_, _ = io.WriteString(os.Stdout, line)
		}
		if err != nil {
			os.Exit(0)
		}
	}
}

func parse(text string) (v model.Value) {
	_ = v.UnmarshalJSON([]byte(text)) // what is not JSON is Absent
	return v
}

func (r *report) read(path string) model.Value {
	content, err := os.ReadFile(path)
	if err != nil {
		return model.Value{}
	}
	file, _ := os.Stat(path)
	folder, _ := os.Stat(filepath.Dir(path))
	r.Files[filepath.Base(path)] = fmt.Sprintf("%o %o %s", folder.Mode().Perm(), file.Mode().Perm(), content)
	return parse(string(content))
}

func (r *report) launchEntries(name string) (entries model.Value) {
	if name == "opencode" {
		return parse(r.Env["OPENCODE_CONFIG_CONTENT"]).Get("mcp")
	}
	for i, arg := range r.Args {
		flag, value, _ := strings.Cut(arg, "=")
		switch {
		case name == "claude" && (flag == "--mcp-config" || flag == "--settings"):
			entries = entries.Overlay(r.read(value).Get("mcpServers"))
		case name == "copilot" && arg == "--additional-mcp-config":
			entries = entries.Overlay(r.read(strings.TrimPrefix(r.Args[i+1], "@")).Get("mcpServers"))
		case name == "codex" && arg == "-c":
			var table map[string]any
			_ = toml.Unmarshal([]byte(r.Args[i+1]), &table) // what is not TOML names no server
			text, _ := json.Marshal(table)
			entries = entries.Overlay(parse(string(text)).Get("mcp_servers"))
		}
	}
	return entries
}

func (r *report) connect(entries model.Value, sessions map[string]*mcp.ClientSession) {
	r.Servers = map[string]server{}
	for _, m := range entries.Members {
		entry := m.Value
		s := server{Entry: entry, Argv: entry.Get("command").Strings(), Env: []string{"PATH=" + r.Env["PATH"]}}
		if command := entry.Get("command").Text; command != "" {
			s.Argv = append([]string{command}, entry.Get("args").Strings()...)
		}
		for _, variable := range entry.Get("env").Overlay(entry.Get("environment")).Members {
			s.Env = append(s.Env, variable.Key+"="+variable.Value.Text)
		}
		for _, variable := range entry.Get("env").Items {
			s.Env = append(s.Env, variable.Get("name").Text+"="+variable.Get("value").Text)
		}
		for _, name := range entry.Get("env_vars").Strings() {
			s.Env = append(s.Env, name+"="+r.Env[name])
		}
		if len(s.Argv) > 0 && entry.Get("enabled").Text != "false" {
			cmd := exec.Command(s.Argv[0], s.Argv[1:]...)
			// Real agents keep the terminal's signals from their servers too.
			cmd.Env, cmd.Stderr, cmd.SysProcAttr = s.Env, os.Stderr, &syscall.SysProcAttr{Setpgid: true}
			client := mcp.NewClient(&mcp.Implementation{Name: "fake"}, nil)
			session, err := client.Connect(context.Background(), &mcp.CommandTransport{Command: cmd}, &mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"})
			if sessions[m.Key] = session; err == nil {
				s.Key, err = call(session, "env", json.RawMessage(`{"name":"KEY"}`))
			}
			if err != nil {
				s.Failed = err.Error()
			}
		}
		r.Servers[m.Key] = s
	}
	_ = json.NewEncoder(os.Stdout).Encode(r) // the test fails without it
}

func call(session *mcp.ClientSession, tool string, arguments json.RawMessage) (string, error) {
	result, err := session.CallTool(context.Background(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return "", err
	}
	return result.Content[0].(*mcp.TextContent).Text, nil
}

// fakeNpx runs its arguments as a child, beside one that never ends by itself, and writes down all three processes.
func fakeNpx() {
	server, lingering := exec.Command(os.Args[2], os.Args[3:]...), exec.Command("sleep", "600")
	server.Stdin, server.Stdout = os.Stdin, os.Stdout
	if cmp.Or(lingering.Start(), server.Start()) == nil {
		_ = os.WriteFile(os.Args[1], fmt.Append(nil, os.Getpid(), lingering.Process.Pid, server.Process.Pid), 0o600) // the test fails without it
		_ = lingering.Wait()
	}
	os.Exit(1)
}
