package host_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// inTerminal starts skmcp with a terminal for its input, and returns the keyboard.
func (w *world) inTerminal(args ...string) (*process, *os.File) {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	if err != nil {
		w.t.Skip("there are no pseudo-terminals:", err)
	}
	w.must(unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	w.must(err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	w.must(err)
	w.t.Cleanup(func() { _, _ = screen.Close(), terminal.Close() })
	cmd := w.command(args...)
	cmd.Stdin, cmd.SysProcAttr.Setctty = terminal, true
	p := w.launch(cmd)
	p.in = screen
	return p, screen
}

func TestAtATerminal(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "claude", strings.Replace(private, "${SECRET}", "{key}", 1))
	p, keyboard := w.inTerminal("run", "claude")
	for _, step := range [][2]string{{"Approve?", "y\r"}, {"Value of private.key", "typed-value\r"}} {
		eventually(t, "it asks "+step[0], func() bool { return strings.Contains(p.notes(), step[0]) })
		_, err := keyboard.WriteString(step[1])
		w.must(err)
	}
	r := p.nextReport()
	equal(t, r.keys(), "private=typed-value")
	lacks(t, fmt.Sprint(w.Tree("."), w.Tree("~/"), r.Files, r.Env, p.notes()), "typed-value")

	_, err := keyboard.WriteString("\x03")
	w.must(err)
	equal(t, p.line(), "interrupt")
	// skmcp handles signals in order, so a second interrupt would come before this one.
	w.must(p.Process.Signal(syscall.SIGTERM))
	equal(t, p.line(), "terminated")
	equal(t, p.ask(`call private echo {"text":"alive"}`), `"alive" <nil>`)

	w.must(p.Process.Kill())
	asked := p.line()
	if asked == "hangup" { // the system's own signal, since skmcp leads this terminal's session
		asked = p.line()
	}
	equal(t, asked, "terminated") // the agent is asked to give up the terminal
	p.send("exit 0")
}

func TestAProxyAsksNothingEvenAtATerminal(t *testing.T) {
	t.Parallel()
	p, _ := newWorld(t, "codex", private).inTerminal("proxy", "codex")
	equal(t, p.Wait(), "exit status 1")
	contains(t, p.notes(), "not approved on this machine")
}
