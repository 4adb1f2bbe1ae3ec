package program

import (
	"os"
	"os/exec"
	"os/signal"
)

// CatchSignals keeps Ctrl-C from ending this process until release is called.
func CatchSignals() (signals chan os.Signal, release func()) {
	signals = make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt)
	return signals, func() { signal.Stop(signals) }
}

// ward is a supervised program. A job object leaves it the console.
type ward struct{ group *Group }

func startWard(cmd *exec.Cmd, watchdog []string, _ bool) (*ward, error) {
	group, err := Start(cmd, watchdog)
	return &ward{group}, err
}

// pass has nothing to do: the console sends Ctrl-C to the program too.
func (*ward) pass(os.Signal) {}

func (w *ward) terminate() { w.group.Terminate() }

func (w *ward) close() { w.group.Kill() }

// ExitAs ends this process as another ended.
func ExitAs(state *os.ProcessState) { os.Exit(state.ExitCode()) }
