//go:build unix && !linux

package program

import "os/exec"

// Only Linux ties a child to its parent's life, and tells of a stop without reaping.

func startTied(cmd *exec.Cmd) error { return cmd.Start() }

func hasStopped(int) bool { return false }
