//go:build agents && !linux

package realagent

import (
	"errors"
	"os/exec"
)

var errNotLinux = errors.New("the real agents are tested on Linux only")

func startIsolated(*exec.Cmd) error { return errNotLinux }

func raiseLoopback() error { return errNotLinux }

func startGroup(*exec.Cmd) (func(), error) { return nil, errNotLinux }
