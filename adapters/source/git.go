package source

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// command returns git at work on the clone alone, whatever repository skmcp was started in.
func (c *clone) command(ctx context.Context, args ...string) (*exec.Cmd, *gitError) {
	//nolint:gosec // checkRequest has vetted the URL and the revision
	cmd := exec.CommandContext(ctx, "git", append([]string{
		"--git-dir=" + c.dir, "--no-replace-objects",
		"-c", "core.hooksPath=" + os.DevNull, "-c", "protocol.ext.allow=never",
		"-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "fetch.unpackLimit=1",
	}, args...)...)
	// Some of git's messages decide what is tried next, so they must not be translated.
	cmd.Env = append(slices.DeleteFunc(os.Environ(), namesRepository), "LC_ALL=C")
	failure := &gitError{command: args[0]}
	cmd.Stderr = failure
	cmd.WaitDelay = time.Second
	stopGently(cmd)
	return cmd, failure
}

// namesRepository picks the variables that git sets for a hook. Those that carry settings stay.
func namesRepository(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	switch name {
	case "GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX",
		"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_NAMESPACE", "GIT_CONFIG",
		"GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_REPLACE_REF_BASE", "GIT_INTERNAL_SUPER_PREFIX", "GIT_DEFAULT_HASH":
		return true
	}
	return false
}

func (c *clone) git(ctx context.Context, args ...string) (string, error) {
	cmd, failure := c.command(ctx, args...)
	out, err := cmd.Output()
	return string(out), failure.of(err)
}

// gitError collects the start of git's standard error.
type gitError struct {
	command string
	stderr  []byte
	err     error
}

func (e *gitError) Write(p []byte) (int, error) {
	const kept = 16 << 10
	e.stderr = append(e.stderr, p[:min(len(p), kept-len(e.stderr))]...)
	return len(p), nil
}

func (e *gitError) of(err error) error {
	// An ssh master or a credential cache may rightly outlive git, holding its pipes.
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	e.err = err
	return e
}

func (e *gitError) Unwrap() error { return e.err }

// Error returns git's own words up to its first fatal line; general advice follows that.
func (e *gitError) Error() string {
	var lines []string
	for line := range strings.Lines(maskCredentials(string(e.stderr))) {
		line, fatal := strings.CutPrefix(strings.TrimSpace(line), "fatal: ")
		if line != "" && !strings.HasPrefix(line, "hint:") {
			lines = append(lines, strings.TrimSuffix(line, "."))
		}
		if fatal {
			break
		}
	}
	if len(lines) == 0 {
		return "git " + e.command + ": " + e.err.Error()
	}
	return strings.Join(lines[max(0, len(lines)-4):], "; ")
}

func gitSaid(err error, phrases ...string) bool {
	failure, ok := errors.AsType[*gitError](err)
	return ok && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(string(failure.stderr), phrase) })
}
