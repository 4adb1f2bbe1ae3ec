//go:build agents

package realagent

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/skmcp/skmcp/internal/e2e"
)

// patience ends a command that hangs. A busy machine takes a fraction of it.
const patience = 4 * time.Minute

// Process is a running command. It is ended with its process group when the test ends.
type Process struct {
	Cmd *exec.Cmd

	sandbox *Sandbox
	stdin   io.WriteCloser
	// Output goes to files, so a server that outlives its agent holds up nothing.
	stdout, stderr *os.File
	unread         *bufio.Reader
	exited         chan struct{}
	hung           atomic.Bool
	lastID         int
}

// Start starts a command in the sandbox, with its standard input open.
func (s *Sandbox) Start(argv ...string) *Process {
	s.t.Helper()
	p := &Process{Cmd: s.Command(argv[0], argv[1:]...), sandbox: s, exited: make(chan struct{})}
	dir := s.t.TempDir()
	open := func(name string) *os.File {
		file, err := os.OpenFile(filepath.Join(dir, name), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
		s.must(err)
		s.t.Cleanup(func() { _ = file.Close() })
		return file
	}
	p.stdout, p.stderr, p.unread = open("stdout"), open("stderr"), bufio.NewReader(open("stdout"))
	p.Cmd.Dir, p.Cmd.Stdout, p.Cmd.Stderr = s.Path(s.Subfolder), p.stdout, p.stderr
	var err error
	p.stdin, err = p.Cmd.StdinPipe()
	s.must(err)
	kill, err := startGroup(p.Cmd)
	s.must(err)
	timer := time.AfterFunc(patience, func() { p.hung.Store(true); kill() })
	go func() {
		_ = p.Cmd.Wait() // Close reports the exit status
		timer.Stop()
		close(p.exited)
	}()
	s.t.Cleanup(func() { kill(); <-p.exited })
	return p
}

// Close closes standard input and waits for the command's end.
func (p *Process) Close() e2e.Result {
	p.sandbox.t.Helper()
	_ = p.stdin.Close() // it is closed already if the command has ended
	<-p.exited
	if p.hung.Load() {
		p.fail("did not end within " + patience.String())
	}
	return e2e.Result{Stdout: p.printed(p.stdout), Stderr: p.printed(p.stderr), Code: p.Cmd.ProcessState.ExitCode()}
}

func (p *Process) printed(file *os.File) string {
	text, err := os.ReadFile(file.Name())
	p.sandbox.must(err)
	return string(text)
}

func (p *Process) fail(what string) {
	p.sandbox.t.Helper()
	p.sandbox.t.Fatalf("%q %s\n%s%s", p.Cmd.Args, what, p.printed(p.stdout), p.printed(p.stderr))
}

// line waits for the next whole line of standard output.
func (p *Process) line() []byte {
	p.sandbox.t.Helper()
	var line []byte
	for ended := false; ; {
		part, err := p.unread.ReadBytes('\n')
		if line = append(line, part...); err == nil {
			return line
		}
		if ended {
			p.fail("ended before it answered")
		}
		select {
		case <-p.exited:
			ended = true
		case <-time.After(10 * time.Millisecond):
		}
	}
}
