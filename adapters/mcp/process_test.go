//go:build linux || darwin

package mcp_test

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skmcp/skmcp/adapters/mcp"
	"github.com/skmcp/skmcp/internal/testserver"
	"github.com/skmcp/skmcp/model"
)

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	// Well short of the minute after which a stubborn server leaves by itself.
	for deadline := time.Now().Add(patience / 3); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
	}
}

func awaitPID(t *testing.T, file string) (pid int) {
	t.Helper()
	eventually(t, "the server to start", func() bool {
		text, _ := os.ReadFile(file)
		number, whole := strings.CutSuffix(string(text), "\n")
		pid, _ = strconv.Atoi(number)
		return whole
	})
	return pid
}

func awaitDeath(t *testing.T, pid int) {
	t.Helper()
	eventually(t, "the server's grandchild to die", func() bool {
		stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat") // a container may reap no orphans
		return syscall.Kill(pid, 0) != nil || bytes.Contains(stat, []byte(") Z "))
	})
}

// start runs cmd with its input held open, and returns what it writes to standard error.
func start(t *testing.T, cmd *exec.Cmd) *bytes.Buffer {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr, cmd.WaitDelay = &stderr, time.Second
	_, err := cmd.StdinPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return &stderr
}

func TestBecomeIsTheServer(t *testing.T) {
	t.Parallel()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	must(t, os.Mkdir(filepath.Join(dir, "bin"), 0o700))
	must(t, os.Symlink(self()[0], filepath.Join(dir, "bin", "tool")))

	session := connect(t, newClient(nil), &sdk.CommandTransport{Command: command(self("become", dir, "tool", "server", "a b", "$(x); 'y'"))}, withInitialize)
	got := callTool(t, session, "args", nil) + "|" + callTool(t, session, "env", arguments{"name": "GIVEN"}) + "|" + callTool(t, session, "cwd", nil)
	if want := "a b\n$(x); 'y'|yes|" + dir; got != want {
		t.Errorf("the server has %q, want %q", got, want)
	}

	failing := command(self("become", dir, "./bin/tool", "print", "out", "err", "42"))
	if out, _ := failing.CombinedOutput(); string(out) != "outerr" || failing.ProcessState.ExitCode() != 42 {
		t.Errorf("output %q, %v", out, failing.ProcessState)
	}

	launcher := command(self("become", dir, "tool", "stubborn", "pid"))
	start(t, launcher)
	if pid := awaitPID(t, filepath.Join(dir, "pid")); pid != launcher.Process.Pid {
		t.Errorf("the server is process %d, not the launcher %d, so signals miss it", pid, launcher.Process.Pid)
	}
	wantCause(t, mcp.Become(t.Context(), stdio(marker)), "command not found")
}

func TestBecomeBridgesUntilASignal(t *testing.T) {
	t.Parallel()
	server := testserver.NewServer(testserver.Options{})
	launcher := command(self("become-http", listen(t, model.HTTP, handlerFor(model.HTTP, server)).URL))
	session := connect(t, newClient(nil), &sdk.CommandTransport{Command: launcher}, withInitialize)
	wantEcho(t, session, "x")
	must(t, launcher.Process.Signal(syscall.SIGTERM))
	eventually(t, "the server's session to end", func() bool {
		for range server.Sessions() {
			return false
		}
		return true
	})
}

func TestCheckLeavesNoProcessOnInterrupt(t *testing.T) {
	t.Parallel()
	argv, pidFile := stubborn(t)
	checker := command(append(self("check"), argv...))
	stderr := start(t, checker)
	pid := awaitPID(t, pidFile)
	must(t, checker.Process.Signal(os.Interrupt))
	_ = checker.Wait()
	wantCause(t, errors.New(strings.TrimSpace(stderr.String())), "interrupted")
	awaitDeath(t, pid)
}

func TestCheckLeavesNoProcessOnSuccess(t *testing.T) {
	t.Parallel()
	pidFile := filepath.Join(t.TempDir(), "pid")
	script := `"$0" stubborn "$1" & until [ -s "$1" ]; do :; done; exec "$0" server`
	_, err := mcp.Check(patient(t), stdio("sh", "-c", script, self()[0], pidFile))
	must(t, err)
	awaitDeath(t, awaitPID(t, pidFile))
}
