//go:build unix

package host_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/skmcp/skmcp/internal/e2e"
	"github.com/skmcp/skmcp/internal/testserver"
	"github.com/skmcp/skmcp/reconcile/host"
)

// fakes are the names under which this binary is an agent.
var fakes = []string{"claude", "codex", "opencode", "copilot", "gemini", "cursor-agent", "some-agent"}

func TestMain(m *testing.M) {
	host.RunHelper()
	if name := filepath.Base(os.Args[0]); slices.Contains(fakes, name) {
		fakeAgent(name)
	} else if name == "npx" {
		fakeNpx()
	}
	e2e.Main(m)
}

const (
	secret   = "s3cret-of-the-run"
	patience = time.Minute
	// private and public are instances.
	private = "  private:\n    server: {type: stdio, command: testserver, env: {KEY: \"${SECRET}\"}}\n"
	public  = "  public:\n    server: {type: stdio, command: testserver, env: {KEY: open}}\n"
)

// world is a sandbox with the fake agents on its PATH, and a temporary folder of its own.
type world struct {
	*e2e.Sandbox
	t        testing.TB
	bin, tmp string
}

func newWorld(t testing.TB, agents, instances string) *world {
	w := &world{Sandbox: e2e.New(t), t: t}
	w.bin, w.tmp = filepath.Join(filepath.Dir(w.Home), "bin"), filepath.Join(filepath.Dir(w.Home), "t")
	self, err := os.Executable()
	w.must(err)
	w.must(os.Mkdir(w.bin, 0o755))
	w.must(os.Mkdir(w.tmp, 0o755))
	for _, name := range append(fakes, "npx") {
		w.must(os.Symlink(self, filepath.Join(w.bin, name)))
	}
	w.Env = append(w.Env, "PATH="+w.bin+":"+e2e.Bin+":"+os.Getenv("PATH"), "TMPDIR="+w.tmp, "SECRET="+secret)
	w.manifest(agents, instances)
	return w
}

func (w *world) manifest(agents, instances string) {
	w.Write("mcp.project.yml", "version: 1\nagents: ["+agents+"]\ninstances:\n"+instances)
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) serve(options testserver.Options) string {
	server := httptest.NewServer(testserver.Handler(options))
	w.t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	return server.URL + "/mcp"
}

func (w *world) folders() []string {
	found, err := filepath.Glob(filepath.Join(w.tmp, "*"))
	w.must(err)
	return found
}

// command runs in a session of its own, so that the tests' terminal, if they have one, makes no difference.
func (w *world) command(args ...string) *exec.Cmd {
	cmd := w.Command("skmcp", args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

// run runs an agent to its end, and returns its report and skmcp's notes.
func (w *world) run(args ...string) (r report, stderr string) {
	w.t.Helper()
	result := w.Finish(w.command(args...))
	if err := json.Unmarshal([]byte(result.Stdout), &r); err != nil || result.Code != 0 {
		w.t.Fatalf("%q exited with %d\n%s%s", args, result.Code, result.Stdout, result.Stderr)
	}
	return r, result.Stderr
}

// process is a skmcp whose agent has started.
type process struct {
	*exec.Cmd
	report
	w      *world
	in     io.WriteCloser
	out    *os.File
	lines  *bufio.Reader
	stderr string
}

func (w *world) start(args ...string) *process {
	w.t.Helper()
	p := w.launch(w.command(args...))
	p.report = p.nextReport()
	return p
}

func (w *world) launch(cmd *exec.Cmd) *process {
	w.t.Helper()
	p := &process{Cmd: cmd, w: w, stderr: filepath.Join(w.t.TempDir(), "stderr")}
	stderr, err := os.Create(p.stderr)
	w.must(err)
	var stdout *os.File
	p.out, stdout, err = os.Pipe()
	w.must(err)
	if cmd.Stdout, cmd.Stderr, p.lines = stdout, stderr, bufio.NewReader(p.out); cmd.Stdin == nil {
		p.in, err = cmd.StdinPipe()
		w.must(err)
	}
	w.must(cmd.Start())
	_, _ = stdout.Close(), stderr.Close()
	w.t.Cleanup(func() { _, _, _ = cmd.Process.Kill(), cmd.Wait(), p.out.Close() })
	return p
}

func (p *process) notes() string {
	text, err := os.ReadFile(p.stderr)
	p.w.must(err)
	return string(text)
}

func (p *process) send(line string) {
	p.w.t.Helper()
	_, err := io.WriteString(p.in, line+"\n")
	p.w.must(err)
}

func (p *process) line() string {
	p.w.t.Helper()
	p.w.must(p.out.SetReadDeadline(time.Now().Add(patience)))
	line, err := p.lines.ReadString('\n')
	if err != nil {
		p.w.t.Fatalf("no line: %v\n%s", err, p.notes())
	}
	return strings.TrimSuffix(line, "\n")
}

func (p *process) ask(line string) string {
	p.w.t.Helper()
	p.send(line)
	return p.line()
}

func (p *process) nextReport() (r report) {
	p.w.t.Helper()
	if line := p.line(); json.Unmarshal([]byte(line), &r) != nil || r.PID == 0 {
		p.w.t.Fatalf("no report: %.300s\n%s", line, p.notes())
	}
	return r
}

// end sends a last line, and returns how skmcp ended.
func (p *process) end(line string) string {
	p.send(line)
	_ = p.Wait() // the state tells
	return p.ProcessState.String()
}

// keys returns each server's name, with the value of KEY in it.
func (r report) keys() string {
	var all []string
	for name, s := range r.Servers {
		all = append(all, name+"="+s.Key+s.Failed)
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func (s server) token() string {
	_, token, _ := strings.Cut(s.Env[len(s.Env)-1], "SKMCP_SESSION_TOKEN=")
	return token
}

func equal(t testing.TB, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in\n%s", part, text)
		}
	}
}

func lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in\n%s", part, text)
		}
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}
