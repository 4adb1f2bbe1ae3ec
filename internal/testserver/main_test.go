package testserver

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestMain(m *testing.M) {
	if os.Getenv("BE_SERVER") != "" {
		Main()
	}
	os.Exit(m.Run())
}

func command(args ...string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], args...)
	cmd.Env = []string{"BE_SERVER=1", "KEY=right", "GORACE=atexit_sleep_ms=0"}
	return cmd
}

func TestRequiredDigests(t *testing.T) {
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte("right")))
	for args, want := range map[string]int{
		"--key right -require-arg-sha256 " + digest:  0,
		"-require-arg-sha256=" + digest + " wrong":   2,
		"-name right -require-arg-sha256 " + digest:  2,
		"-require-env KEY=" + digest:                 0,
		"-require-env BE_SERVER=" + digest + " more": 2,
		"-leak": 3,
	} {
		cmd := command(strings.Fields(args)...)
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != want {
			t.Errorf("%s: %v, want status %d\n%s", args, cmd.ProcessState, want, out)
		}
	}
}

func TestListensAndLogs(t *testing.T) {
	for _, flag := range []string{"-http", "-sse"} {
		addressFile, log := filepath.Join(t.TempDir(), "address"), filepath.Join(t.TempDir(), "log")
		cmd := command(flag, addressFile, "-log", log, "-name", "docs")
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
		var url []byte
		for deadline := time.Now().Add(time.Minute); len(url) == 0 && time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
			url, _ = os.ReadFile(addressFile)
		}
		var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: string(url)}
		if flag == "-sse" {
			transport = &mcp.SSEClientTransport{Endpoint: string(url)}
		}
		session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
		if err != nil {
			t.Fatal(err)
		}
		_, err = session.ListTools(t.Context(), nil)
		if got, _ := os.ReadFile(log); err != nil || !bytes.Equal(got, []byte("docs listed tools\n")) {
			t.Errorf("%s: log %q, %v", flag, got, err)
		}
		_ = session.Close()
	}
}
