package program

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

const defaultPath = ""

// adapt runs a .cmd or .bat file, such as npx, through cmd.exe.
func adapt(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{}
	// Windows ignores the dots and spaces that end a name.
	if ext := strings.ToLower(filepath.Ext(strings.TrimRight(cmd.Path, ". "))); ext != ".cmd" && ext != ".bat" {
		return nil
	}
	line, err := batchLine(cmd.Path, cmd.Args[1:])
	if err != nil {
		return startError(cmd, err)
	}
	system, err := windows.GetSystemDirectory()
	if err != nil {
		return startError(cmd, err)
	}
	cmd.Path, cmd.SysProcAttr.CmdLine = filepath.Join(system, "cmd.exe"), line
	return nil
}

// Exec runs the program on this process's streams, and returns its exit
// status. If this process is killed, so is all that the program started.
func Exec(cmd *exec.Cmd) (status int, err error) {
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	// The console sends Ctrl-C to the program too, which decides what it means.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	group, err := Start(cmd, nil)
	if err != nil {
		return 0, err
	}
	defer group.Kill()
	if err := cmd.Wait(); cmd.ProcessState == nil {
		return 0, err
	}
	return cmd.ProcessState.ExitCode(), nil
}

// Run runs a short-lived program, and kills it when ctx ends.
func Run(ctx context.Context, cmd *exec.Cmd) error {
	if err := cmd.Start(); err != nil {
		return startError(cmd, err)
	}
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })()
	return cmd.Wait()
}

// Group is a program and all that it starts.
type Group struct{ job windows.Handle }

// Start starts cmd, which comes from [Command], in a job object. That cannot
// outlive this process, so it needs no watchdog.
func Start(cmd *exec.Cmd, _ []string) (*Group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, startError(cmd, err)
	}
	group := &Group{job}
	// Suspended, so that it starts nothing before it is in the job.
	cmd.SysProcAttr.CreationFlags |= windows.CREATE_SUSPENDED
	if err := cmd.Start(); err != nil {
		group.Kill()
		return nil, startError(cmd, err)
	}
	if err := group.adopt(cmd.Process.Pid); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		group.Kill()
		return nil, startError(cmd, err)
	}
	return group, nil
}

// adopt puts a suspended process in the job and lets it run.
func (g *Group) adopt(pid int) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(g.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return err
	}
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE|windows.PROCESS_SUSPEND_RESUME, false, uint32(pid))
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(process) }()
	if err := windows.AssignProcessToJobObject(g.job, process); err != nil {
		return err
	}
	if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(uintptr(process)); status != 0 {
		return fmt.Errorf("resuming it: %w", windows.NTStatus(status))
	}
	return nil
}

// Terminate ends the group; Windows has no way to ask.
func (g *Group) Terminate() { _ = windows.TerminateJobObject(g.job, 1) }

// Kill ends the group. Call it once, and last.
func (g *Group) Kill() { _ = windows.CloseHandle(g.job) }

// Watch is the watchdog of other systems.
func Watch() error { return errors.New("the watchdog does not run on Windows") }
