//go:build unix

package txn

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skmcp/skmcp/model"
)

// TestMain is also the child that tests kill, given: child ACTION DIR N.
func TestMain(m *testing.M) {
	syscall.Umask(0o022)
	if len(os.Args) < 5 || os.Args[1] != "child" {
		os.Exit(m.Run())
	}
	n, _ := strconv.Atoi(os.Args[4])
	if err := project(os.Args[3]).perform(os.Args[2], at(n, func() error {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	})); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

// at returns a disk that calls stop before its nth operation.
func at(n int, stop func() error) disk {
	return disk{fault: func() error {
		if n--; n == 0 {
			return stop()
		}
		return nil
	}}
}

// project is a folder that holds "tree" and "state".
type project string

func (p project) file(name string) string { return filepath.Join(string(p), "tree", name) }
func (p project) state() string           { return filepath.Join(string(p), "state") }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func says(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got %v, want %q", err, part)
	}
}

func put(t testing.TB, path, content string, mode fs.FileMode) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o750))
	must(t, errors.Join(os.WriteFile(path, []byte(content), mode), os.Chmod(path, mode)))
}

func newProject(t *testing.T) project {
	p := project(t.TempDir())
	put(t, p.file("config"), "old", 0o664)
	put(t, p.file("gone/deep/ledger"), "old", 0o640)
	put(t, p.file("tightened"), "old", 0o644)
	return p
}

var (
	oldTree = map[string]string{
		"config": "664 old", "gone": "750", "gone/deep": "750", "gone/deep/ledger": "640 old", "tightened": "644 old",
	}
	newTree = map[string]string{
		".gitignore": "644 params\n", "a": "755", "a/b": "755", "a/b/params": "600 secret", "config": "660 new", "tightened": "600 old",
	}
	oldSum = model.Digest([]byte("old"))
)

func (p project) edits() []model.Edit {
	return []model.Edit{
		{Path: p.file(".gitignore"), After: []byte("params\n"), Mode: 0o666},
		{Path: p.file("a/b/params"), After: []byte("secret"), Mode: 0o600},
		{Path: p.file("gone/deep/ledger"), Before: oldSum, Remove: true, PruneDirs: 2},
		{Path: p.file("tightened"), Before: oldSum, After: []byte("old"), Mode: 0o600},
		{Path: p.file("config"), Before: oldSum, After: []byte("new"), Mode: 0o660, Lock: p.file("config.lock")},
	}
}

func (p project) perform(action string, d disk) error {
	ctx := context.Background()
	w, err := open(ctx, p.state(), nil, d)
	if err != nil {
		return err
	}
	switch action {
	case "commit":
		err = w.Commit(ctx, "apply", p.edits())
	case "undo":
		err = w.Undo(ctx)
	case "append":
		err = p.appendUnderLock(w)
	}
	return errors.Join(err, w.Close())
}

func (p project) child(action string, n int) *exec.Cmd {
	cmd := exec.Command(os.Args[0], "child", action, string(p), strconv.Itoa(n))
	cmd.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	return cmd
}

// kill reports whether the action got as far as its nth operation, and died there.
func (p project) kill(t *testing.T, action string, n int) bool {
	t.Helper()
	cmd := p.child(action, n)
	out, err := cmd.CombinedOutput()
	if err != nil && cmd.ProcessState.ExitCode() != -1 {
		t.Fatalf("%s, to be killed at %d: %v: %s", action, n, err, out)
	}
	return err != nil
}

func (p project) open(t testing.TB) *Writer {
	t.Helper()
	w, err := Open(t.Context(), p.state(), nil)
	must(t, err)
	t.Cleanup(func() { must(t, w.Close()) })
	return w
}

// snapshot returns the mode and content of everything in dir.
func snapshot(t *testing.T, dir string) map[string]string {
	t.Helper()
	found := map[string]string{}
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		name, below := model.Within(dir, path)
		if err != nil || !below {
			return err
		}
		found[name] = fmt.Sprintf("%o", info.Mode().Perm())
		if info.Mode().IsRegular() {
			content, err := os.ReadFile(path)
			found[name] += " " + string(content)
			return err
		}
		return nil
	}))
	return found
}

func (p project) tree(t *testing.T) map[string]string {
	t.Helper()
	return snapshot(t, p.file(""))
}
