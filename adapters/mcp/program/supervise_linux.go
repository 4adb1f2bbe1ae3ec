package program

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// startTied starts a program that is asked to end if this process dies, so that it does not keep the terminal.
func startTied(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: unix.SIGTERM}
	return cmd.Start()
}

// hasStopped reports each stop of a child once.
func hasStopped(pid int) bool {
	var info unix.Siginfo
	return unix.Waitid(unix.P_PID, pid, &info, unix.WSTOPPED|unix.WNOHANG, nil) == nil && info.Signo != 0
}
