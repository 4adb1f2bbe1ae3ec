package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/skmcp/skmcp/plan"
)

// T is what a sandbox needs of a test; property tests have their own kind.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// Sandbox is a project folder and a home folder.
type Sandbox struct {
	t         T
	Dir, Home string
	// Env is the whole environment of its commands.
	Env []string
}

// New returns an empty sandbox, whose project folder has a space in its name.
func New(t T) *Sandbox {
	t.Helper()
	s := &Sandbox{t: t}
	base, err := os.MkdirTemp("", "skmcp")
	s.check(err)
	t.Cleanup(func() { _ = os.RemoveAll(base) })
	base, err = filepath.EvalSymlinks(base)
	s.check(err)
	s.Dir, s.Home = filepath.Join(base, "my project"), filepath.Join(base, "home")
	s.Env = Environ(s.Home)
	s.check(errors.Join(os.Mkdir(s.Dir, 0o755), os.Mkdir(s.Home, 0o755)))
	return s
}

func (s *Sandbox) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatalf("%v", err)
	}
}

// Path returns a path in the project or, after ~/, in the home folder.
func (s *Sandbox) Path(name string) string {
	if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
		return filepath.Join(s.Home, rest)
	}
	return filepath.Join(s.Dir, name)
}

// Write creates or replaces a file, and the folders above it.
func (s *Sandbox) Write(name, content string) {
	s.t.Helper()
	s.check(os.MkdirAll(filepath.Dir(s.Path(name)), 0o755))
	s.check(os.WriteFile(s.Path(name), []byte(content), 0o644))
}

// Read returns a file's content.
func (s *Sandbox) Read(name string) string {
	s.t.Helper()
	data, err := os.ReadFile(s.Path(name))
	s.check(err)
	return string(data)
}

// Copy copies a folder's content to a folder of the sandbox.
func (s *Sandbox) Copy(from, to string) {
	s.t.Helper()
	s.check(os.CopyFS(s.Path(to), os.DirFS(from)))
}

// Tree returns the content of each file under a folder, by slash-separated
// path. A link gives its target; .git is left out.
func (s *Sandbox) Tree(name string) map[string]string {
	s.t.Helper()
	tree := map[string]string{}
	root := os.DirFS(s.Path(name))
	s.check(fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && entry.Name() == ".git":
			err = fs.SkipDir
		case entry.Type()&fs.ModeSymlink != 0:
			tree[path], err = fs.ReadLink(root, path)
			tree[path] = "-> " + tree[path]
		case entry.Type().IsRegular():
			var data []byte
			data, err = fs.ReadFile(root, path)
			tree[path] = string(data)
		}
		return err
	}))
	return tree
}

// Result is what a command printed, and its exit status.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Command returns a command that runs in the project. The program is looked for among the built ones first.
func (s *Sandbox) Command(program string, args ...string) *exec.Cmd {
	if built, err := exec.LookPath(filepath.Join(Bin, program)); err == nil {
		program = built
	}
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = s.Dir, s.Env
	return cmd
}

// Finish runs a command to its end.
func (s *Sandbox) Finish(cmd *exec.Cmd) Result {
	s.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		s.check(err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Run runs skmcp.
func (s *Sandbox) Run(args ...string) Result {
	s.t.Helper()
	return s.Finish(s.Command("skmcp", args...))
}

// Want runs skmcp, and fails the test unless it exits with code.
func (s *Sandbox) Want(code int, args ...string) Result {
	s.t.Helper()
	return s.expect(code, s.Command("skmcp", args...))
}

// Git runs git, which must succeed, and returns its output.
func (s *Sandbox) Git(args ...string) string {
	s.t.Helper()
	return s.expect(0, s.Command("git", args...)).Stdout
}

func (s *Sandbox) expect(code int, cmd *exec.Cmd) Result {
	s.t.Helper()
	result := s.Finish(cmd)
	if result.Code != code {
		s.t.Fatalf("%q exited with %d, want %d\n%s%s", cmd.Args, result.Code, code, result.Stdout, result.Stderr)
	}
	return result
}

// Plan returns the plan as --format json gives it.
func (s *Sandbox) Plan(args ...string) plan.Plan {
	s.t.Helper()
	result := s.Run(append([]string{"plan", "--format", "json"}, args...)...)
	var p plan.Plan
	if err := json.Unmarshal([]byte(result.Stdout), &p); err != nil {
		s.t.Fatalf("plan printed no plan: %v\n%s%s", err, result.Stdout, result.Stderr)
	}
	return p
}
