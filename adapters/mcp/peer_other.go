//go:build !linux && !darwin

package mcp

import "errors"

const hasPeerCredentials = false

func peerCredentials(int) (pid, uid int, err error) { return 0, 0, errors.ErrUnsupported }

func parentOf(int) int { return 0 }
