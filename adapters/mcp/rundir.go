package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	runDirPrefix = "skmcp-run-"
	runLockName  = ".skmcp-run.lock"
	socketName   = "broker.sock"
	// longestSocketPath is macOS's limit, the lower one.
	longestSocketPath = 103
)

// RunDir is a folder that only this user can open, and that lasts for one run.
type RunDir struct {
	path string
	// lock tells other runs that this one lives. The system releases it however the process ends.
	lock *flock.Flock
}

// OpenRunDir makes the folder in parent, or in the temporary folder if parent is
// empty. Where that would be too long a path for a socket, it uses /tmp. It
// first removes the folders that dead runs left there.
func OpenRunDir(parent string) (*RunDir, error) {
	parent, err := filepath.Abs(cmp.Or(parent, os.TempDir()))
	if err != nil {
		return nil, fmt.Errorf("cannot make a private folder: %w", err)
	}
	if runtime.GOOS != "windows" && len(filepath.Join(parent, runDirPrefix+"4294967295", socketName)) > longestSocketPath {
		parent = "/tmp"
	}
	sweep(parent)
	for range 10 {
		path, err := os.MkdirTemp(parent, runDirPrefix)
		if err != nil {
			return nil, fmt.Errorf("cannot make a private folder: %w", err)
		}
		dir := &RunDir{path, flock.New(filepath.Join(path, runLockName))}
		locked, err := dir.lock.TryLock()
		// Another run's sweep may have come between making the lock file and locking it.
		if _, gone := os.Stat(dir.lock.Path()); locked && gone == nil {
			return dir, nil
		}
		_ = dir.Close()
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return nil, fmt.Errorf("cannot lock a private folder in %s: %w", parent, err)
		}
	}
	return nil, fmt.Errorf("cannot make a private folder in %s: something keeps removing it", parent)
}

// Path returns the folder's absolute path.
func (d *RunDir) Path() string { return d.path }

// Close removes the folder with all that is in it.
func (d *RunDir) Close() error {
	if runtime.GOOS == "windows" { // which removes no open file
		return errors.Join(d.lock.Unlock(), os.RemoveAll(d.path))
	}
	return errors.Join(os.RemoveAll(d.path), d.lock.Unlock())
}

// sweep removes what it can; a folder that stays is no reason not to run.
func sweep(parent string) {
	folder, err := os.Open(parent)
	if err != nil {
		return
	}
	names, _ := folder.Readdirnames(0)
	_ = folder.Close()
	for _, name := range names {
		if number, ok := strings.CutPrefix(name, runDirPrefix); !ok || strings.Trim(number, "0123456789") != "" {
			continue
		}
		path := filepath.Join(parent, name)
		info, err := os.Lstat(path)
		if err != nil || !info.IsDir() || !ownFile(info) {
			continue
		}
		dir := &RunDir{path, flock.New(filepath.Join(path, runLockName), flock.SetFlag(os.O_RDWR))}
		if dead, err := dir.lock.TryLock(); dead {
			_ = dir.Close()
		} else if errors.Is(err, os.ErrNotExist) && time.Since(info.ModTime()) > time.Minute {
			_ = os.Remove(path) // its run died before it had a lock, and so left it empty
		}
	}
}
