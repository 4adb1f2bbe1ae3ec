//go:build linux || darwin

package mcp_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skmcp/skmcp/adapters/mcp"
)

func TestRunDirIsPrivateAndFitsASocketUnderALongParent(t *testing.T) {
	t.Parallel()
	parent := filepath.Join(t.TempDir(), strings.Repeat("long", 30))
	must(t, os.Mkdir(parent, 0o700))
	dir, err := mcp.OpenRunDir(parent)
	must(t, err)
	if info, err := os.Stat(dir.Path()); err != nil || info.Mode() != fs.ModeDir|0o700 {
		t.Errorf("the folder is %v, %v", info, err)
	}
	broker, err := mcp.NewBroker(dir, self("helper"))
	must(t, err)
	must(t, broker.Close())
	must(t, dir.Close())
	if _, err := os.Stat(dir.Path()); err == nil {
		t.Error("the folder is still there")
	}
}

func TestSweepRemovesOnlyWhatRunsLeft(t *testing.T) {
	t.Parallel()
	parent, elsewhere := shortTempDir(t), t.TempDir()
	stays := map[string]bool{"skmcp-run-1/.skmcp-run.lock": false, "skmcp-run-2/notes": true, "skmcp-run-notes/.skmcp-run.lock": true}
	old := time.Now().Add(-time.Hour)
	for name := range stays {
		path := filepath.Join(parent, name)
		must(t, os.Mkdir(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, nil, 0o600))
		must(t, os.Chtimes(filepath.Dir(path), old, old))
	}
	must(t, os.WriteFile(filepath.Join(elsewhere, ".skmcp-run.lock"), nil, 0o600))
	must(t, os.Symlink(elsewhere, filepath.Join(parent, "skmcp-run-3")))
	must(t, os.Mkdir(filepath.Join(parent, "skmcp-run-4"), 0o700))
	must(t, os.Mkdir(filepath.Join(parent, "skmcp-run-5"), 0o700))
	must(t, os.Chtimes(filepath.Join(parent, "skmcp-run-5"), old, old))
	stays["skmcp-run-3/.skmcp-run.lock"], stays["skmcp-run-4"], stays["skmcp-run-5"] = true, true, false

	dir, err := mcp.OpenRunDir(parent)
	must(t, err)
	must(t, dir.Close())
	for name, want := range stays {
		if _, err := os.Stat(filepath.Join(parent, name)); (err == nil) != want {
			t.Errorf("%s: stays = %t, want %t", name, err == nil, want)
		}
	}
}

func TestRunsThatStartTogetherKeepTheirFolders(t *testing.T) {
	t.Parallel()
	parent := shortTempDir(t)
	var runs sync.WaitGroup
	for range 8 {
		runs.Go(func() {
			for range 50 {
				dir, err := mcp.OpenRunDir(parent)
				if err != nil {
					t.Error(err)
					return
				}
				if err := os.WriteFile(filepath.Join(dir.Path(), "config"), nil, 0o600); err != nil {
					t.Error(err)
				}
				if err := dir.Close(); err != nil {
					t.Error(err)
				}
			}
		})
	}
	runs.Wait()
}
