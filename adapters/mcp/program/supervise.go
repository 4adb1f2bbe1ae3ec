package program

import (
	"context"
	"os"
	"os/exec"
	"time"
)

// timeToLeave is how long a supervised program has between being asked to end and being killed.
const timeToLeave = 5 * time.Second

// Supervise runs a long-lived program, such as an agent, and calls started once
// it has its process. If signals comes from [CatchSignals], this process stands
// for the program: it passes them on, and shares its terminal.
//
// A program that shares no terminal gets a group of its own, as with [Start].
func Supervise(ctx context.Context, cmd *exec.Cmd, watchdog []string, signals <-chan os.Signal, started func()) (*os.ProcessState, error) {
	cmd.WaitDelay = time.Second // what it leaves behind may hold its output open
	ward, err := startWard(cmd, watchdog, signals != nil)
	if err != nil {
		return nil, err
	}
	defer ward.close()
	started()
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	var overdue <-chan time.Time
	for cancelled := ctx.Done(); ; {
		select {
		case signal := <-signals:
			ward.pass(signal)
		case <-cancelled:
			cancelled, overdue = nil, time.After(timeToLeave)
			ward.terminate()
		case <-overdue:
			_ = cmd.Process.Kill()
		case err := <-exited:
			if cmd.ProcessState != nil {
				err = nil
			}
			return cmd.ProcessState, err
		}
	}
}
