//go:build unix

package e2e_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/skmcp/skmcp/internal/e2e"
	"github.com/skmcp/skmcp/internal/testserver"
)

func launched(server string, more ...string) string {
	return "version: 1\nagents: [claude]\ninstances:\n  docs:\n    delivery: launcher\n    server: {type: stdio, " + server + "}\n" + strings.Join(more, "")
}

// launcherArgs returns the arguments of the entry, as the agent would pass them.
func launcherArgs(t testing.TB, s *e2e.Sandbox) []string {
	var config struct {
		MCPServers map[string]struct{ Args []string }
	}
	must(t, json.Unmarshal([]byte(s.Read(".mcp.json")), &config))
	return config.MCPServers["docs"].Args
}

func wantLaunchRefused(t *testing.T, s *e2e.Sandbox, args []string, cause string) {
	t.Helper()
	if r := s.Want(1, args...); r.Stdout != "" || strings.Count(r.Stderr, "\n") != 1 || !strings.Contains(r.Stderr, cause) {
		t.Errorf("want one line with %q on standard error, got %+v", cause, r)
	}
}

func TestLauncherResolvesEachKindOfValue(t *testing.T) {
	t.Parallel()
	s := e2e.New(t)
	s.Write("mcp.project.yml", launched(`command: printf, args: ["[%s]", "{stored}", "{f}", "{c}", "{set}", "{unset}", "{p}", "${NEEDED}"]`,
		"    params: {f: {file: token.txt}, c: {command: [echo, '$HOME; x']}, set: {env: SET, default: no}, unset: {env: UNSET, default: fallback}, p: {path: data}}\n"))
	s.Write("sub/folder/file", "")
	s.Want(0, "apply", "-y", "--param", "docs.stored=a {f} b")
	args := launcherArgs(t, s)
	wantLaunchRefused(t, s, args, "NEEDED")
	s.Env = append(s.Env, "SET=yes", "NEEDED=n")
	wantLaunchRefused(t, s, args, "token.txt")
	s.Write("token.txt", "two\nlines\r\n")
	cmd := s.Command("skmcp", args...)
	cmd.Dir = s.Path("sub/folder")
	if got, want := s.Finish(cmd), "[a {f} b][two\nlines][$HOME; x][yes][fallback]["+s.Path("data")+"][n]"; got != (e2e.Result{Stdout: want}) {
		t.Errorf("got %+v, want %q", got, want)
	}
	must(t, os.Remove(s.Path(claudeParams)))
	wantLaunchRefused(t, s, args, "stored")
	s.Write("mcp.project.yml", "version: 1\nagents: [nobody, nothing]\ninstances: [")
	wantLaunchRefused(t, s, args, "mcp.project.yml")
	must(t, os.Remove(s.Path("mcp.project.yml")))
	wantLaunchRefused(t, s, args, "there is no mcp.project.yml")
}

func TestLauncherBecomesTheServer(t *testing.T) {
	t.Parallel()
	s := e2e.New(t)
	s.Write("server.sh", "trap 'exit 42' TERM\necho $$\necho complaint >&2\nwhile read -r line; do echo \"got $line\"; done\nwhile :; do sleep 0.01; done\n")
	s.Write("mcp.project.yml", launched("command: sh, args: [server.sh]"))
	s.Want(0, "apply", "-y")
	cmd := s.Command("skmcp", launcherArgs(t, s)...)
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader("hello\n"), &stderr
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	lines := bufio.NewScanner(stdout)
	for _, want := range []string{strconv.Itoa(cmd.Process.Pid), "got hello"} {
		if lines.Scan(); lines.Text() != want {
			t.Errorf("got %q, want %q", lines.Text(), want)
		}
	}
	must(t, cmd.Process.Signal(syscall.SIGTERM))
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 42 || stderr.String() != "complaint\n" {
		t.Errorf("%v, with %q on standard error", cmd.ProcessState, stderr.String())
	}
	s.Write("mcp.project.yml", launched("command: no-such-program"))
	s.Want(0, "apply", "-y")
	wantLaunchRefused(t, s, launcherArgs(t, s), "no-such-program")
}

func TestOnlyWhatWasApprovedStarts(t *testing.T) {
	t.Parallel()
	s := e2e.New(t)
	s.Git("init", "-q", "-b", "main")
	s.Write("mcp.project.yml", launched("command: echo, args: [first]"))
	s.Want(0, "apply", "-y")
	s.Git("add", "-A")
	s.Git("commit", "-qm", "first")
	first := launcherArgs(t, s)

	// A change that arrives with its entry, as a pull brings it.
	s.Git("checkout", "-qb", "other")
	s.Write("mcp.project.yml", launched("command: touch, args: [started]"))
	wantLaunchRefused(t, s, first, "has changed")
	s.Want(0, "apply", "--ci")
	s.Git("commit", "-qam", "second")
	second := launcherArgs(t, s)
	wantLaunchRefused(t, s, second, "not approved")
	s.Want(1, "check")
	s.Want(1, "approve")
	s.Want(1, "apply")
	if _, started := s.Tree("")["started"]; started {
		t.Fatal("the new command was started")
	}
	s.Want(1, "check", "-y") // touch is no server
	wantLaunchRefused(t, s, second, "not approved")
	approval := s.Want(0, "approve", "-y")
	wantText(t, approval.Stdout+approval.Stderr, "touch", "started")
	s.Want(0, second...)
	s.Git("checkout", "-q", "main")
	wantText(t, s.Want(0, first...).Stdout, "first")
	s.Want(0, "plan", "--detailed-exitcode")

	s.Git("clone", "-q", ".", s.Path("~/copy"))
	s.Dir = s.Path("~/copy")
	wantLaunchRefused(t, s, first, "not approved")
}

func TestPlanRunsAndOpensNoValue(t *testing.T) {
	t.Parallel()
	s := e2e.New(t)
	s.Git("init", "-q")
	s.Git("commit", "-q", "--allow-empty", "-m", "first")
	s.Write("mcp.project.yml", launched(`command: touch, args: [started, "{c}", "{f}"]`, "    params: {c: {command: [touch, ran]}, f: {file: pipe}}\n"))
	must(t, syscall.Mkfifo(s.Path("pipe"), 0o600))
	// Opening a FIFO to write succeeds only while somebody opens it to read.
	done := make(chan struct{})
	opened := make(chan bool)
	go func() {
		for seen := false; ; {
			if pipe, err := os.OpenFile(s.Path("pipe"), os.O_WRONLY|syscall.O_NONBLOCK, 0); err == nil {
				seen, _ = true, pipe.Close()
			}
			select {
			case <-done:
				opened <- seen
				return
			case <-time.After(time.Millisecond):
			}
		}
	}()
	for _, command := range []string{"plan --diff", "plan --ci", "plan --base HEAD", "plan --out saved", "lint", "list", "apply -y", "approve -y", "plan", "destroy -y"} {
		if r := s.Run(strings.Fields(command)...); r.Code == 1 {
			t.Errorf("%s: %+v", command, r)
		}
	}
	close(done)
	tree := s.Tree("")
	_, ran := tree["ran"]
	if _, started := tree["started"]; <-opened || ran || started {
		t.Errorf("a file was opened or a command run: %v", tree)
	}
}

func TestCheckNamesEachCause(t *testing.T) {
	t.Parallel()
	s := e2e.New(t)
	remote := httptest.NewServer(testserver.Handler(testserver.Options{Name: "remote", Token: "right"}))
	defer remote.Close()
	s.Write("stuck.sh", "trap '' TERM\nsleep 300 &\necho $$ $! > pids\nwait\n")
	s.Write("mcp.project.yml", fmt.Sprintf(`version: 1
agents: [claude]
instances:
  local: {server: {type: stdio, command: testserver}}
  remote:
    server: {type: http, url: %q, headers: {Authorization: "Bearer {t}"}}
    params: {t: {command: [echo, right]}}
  signin: {server: {type: http, url: %[1]q}}
  absent: {server: {type: stdio, command: no-such-program}}
  unset: {server: {type: stdio, command: testserver, env: {A: "${NOT_SET}"}}}
  unstored: {server: {type: stdio, command: testserver, args: ["{token}"]}}
  dies: {server: {type: stdio, command: sh, args: [-c, "echo out of luck >&2; exit 3"]}}
  stuck: {server: {type: stdio, command: sh, args: [stuck.sh]}}
`, remote.URL))
	wantText(t, s.Want(0, "check", "-y", "local", "remote").Stdout, "testserver 1.0.0, 5 tools", "remote 1.0.0, 5 tools")
	report := s.Want(1, "check", "-y", "--skip", "stuck").Stdout + s.Want(1, "check", "-y", "stuck", "--timeout", "1s").Stdout
	for instance, cause := range map[string]string{"signin": "401", "absent": "not found", "unset": "NOT_SET", "unstored": "token", "dies": "out of luck", "stuck": "time"} {
		_, line, _ := strings.Cut(report, "failed  "+instance+" ")
		line, _, _ = strings.Cut(line, "\n")
		wantText(t, line, cause)
	}
	for pid := range strings.FieldsSeq(s.Read("pids")) {
		n, err := strconv.Atoi(pid)
		must(t, err)
		// An orphan that has ended stays listed until the system's first process collects it.
		if status, _ := os.ReadFile("/proc/" + pid + "/stat"); syscall.Kill(n, 0) == nil && !strings.Contains(string(status), ") Z ") {
			t.Errorf("process %d is still running: %s", n, status)
		}
	}
}

// BenchmarkLauncherStart times a server that exits at once, started directly and through the launcher.
func BenchmarkLauncherStart(b *testing.B) {
	s := e2e.New(b)
	manifest := launched(`command: "true", args: ["{token}"]`)
	for i := range 19 {
		manifest += fmt.Sprintf("  other%d: {server: {type: stdio, command: npx, args: [-y, server%[1]d]}}\n", i)
	}
	s.Write("mcp.project.yml", manifest)
	s.Want(0, "apply", "-y", "--param", "docs.token=t")
	for name, argv := range map[string][]string{"direct": {"true", "t"}, "launcher": append([]string{"skmcp"}, launcherArgs(b, s)...)} {
		b.Run(name, func(b *testing.B) {
			var cpu time.Duration
			for b.Loop() {
				cmd := s.Command(argv[0], argv[1:]...)
				must(b, cmd.Run())
				cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
			}
			b.ReportMetric(cpu.Seconds()*1000/float64(b.N), "cpu-ms/op")
		})
	}
}
