//go:build unix

package program

import (
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// CatchSignals keeps signals from ending this process until release is called.
func CatchSignals() (signals chan os.Signal, release func()) {
	signals = make(chan os.Signal, 16)
	for _, s := range []os.Signal{unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGHUP, unix.SIGUSR1, unix.SIGUSR2, unix.SIGPIPE, unix.SIGCHLD} {
		if !signal.Ignored(s) { // as under nohup, which the program is to inherit
			signal.Notify(signals, s)
		}
	}
	return signals, func() { signal.Stop(signals) }
}

// ward is a supervised program. It has either this process's terminal or a group.
type ward struct {
	process  *os.Process
	terminal *os.File
	group    *Group
}

func startWard(cmd *exec.Cmd, watchdog []string, foreground bool) (w *ward, err error) {
	w = &ward{}
	if foreground {
		w.terminal, _ = os.Open("/dev/tty") // there may be none
	}
	if w.terminal == nil {
		w.group, err = Start(cmd, watchdog)
	} else if err = startTied(cmd); err != nil {
		w.close()
		err = startError(cmd, err)
	}
	w.process = cmd.Process
	return w, err
}

func (w *ward) inForeground() bool {
	if w.terminal == nil {
		return false
	}
	group, err := unix.IoctlGetInt(int(w.terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && group == syscall.Getpgrp()
}

func (w *ward) pass(s os.Signal) {
	switch {
	case s == unix.SIGPIPE:
	case s == unix.SIGCHLD:
		// A program that reads Ctrl-Z itself may stop only itself, and the shell waits for this process.
		if w.inForeground() && hasStopped(w.process.Pid) {
			_ = syscall.Kill(os.Getpid(), unix.SIGTSTP)
		}
	case (s == unix.SIGINT || s == unix.SIGQUIT) && w.inForeground():
		// The terminal has sent it to the program too.
	default:
		_ = w.process.Signal(s)
	}
}

func (w *ward) terminate() { _ = w.process.Signal(unix.SIGTERM) }

func (w *ward) close() {
	if w.terminal != nil {
		_ = w.terminal.Close()
	} else {
		w.group.Kill()
	}
}

// ExitAs ends this process as another ended. For a signal that would dump core,
// and so the secrets, it exits with the status that a shell reports.
func ExitAs(state *os.ProcessState) {
	status := state.Sys().(syscall.WaitStatus)
	if !status.Signaled() {
		os.Exit(state.ExitCode())
	}
	switch s := status.Signal(); s {
	case unix.SIGHUP, unix.SIGINT, unix.SIGTERM, unix.SIGKILL:
		signal.Reset(s)
		_ = syscall.Kill(os.Getpid(), s)
		time.Sleep(time.Second) // another thread may take the signal
	}
	os.Exit(128 + int(status.Signal()))
}
