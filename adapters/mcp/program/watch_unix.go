//go:build unix

package program

import (
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// Watch is the watchdog of [Start]. Its standard input closes when the process
// that started it dies, however that happens; it then ends its process group,
// itself included.
func Watch() error {
	const timeToCleanUp = 500 * time.Millisecond
	signal.Ignore(syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGTTIN, syscall.SIGTTOU)
	if syscall.Getpgrp() != os.Getpid() {
		return errors.New("the watchdog must lead its process group")
	}
	_, _ = io.Copy(io.Discard, os.Stdin)
	_ = syscall.Kill(0, syscall.SIGTERM)
	time.Sleep(timeToCleanUp)
	return syscall.Kill(0, syscall.SIGKILL)
}
