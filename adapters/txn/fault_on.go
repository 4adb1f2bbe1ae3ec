//go:build skmcpfaults

package txn

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

var operations atomic.Int64

// injectedFault obeys SKMCP_FAULT=error:N or kill:N at the process's Nth file
// operation, counted from 1. Only tests build with this file.
func injectedFault() error {
	kind, at, _ := strings.Cut(os.Getenv("SKMCP_FAULT"), ":")
	if at != strconv.FormatInt(operations.Add(1), 10) {
		return nil
	}
	fmt.Fprintln(os.Stderr, "skmcpfaults: fired")
	if self, err := os.FindProcess(os.Getpid()); kind == "kill" && err == nil && self.Kill() == nil {
		time.Sleep(time.Minute)
	}
	return errors.New("injected fault")
}
