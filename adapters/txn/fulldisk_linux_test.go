package txn

import (
	"os"
	"syscall"
	"testing"
)

func TestAFullDisk(t *testing.T) {
	for _, full := range []string{"tree", "state"} {
		p := project(t.TempDir())
		dir := string(p) + "/" + full
		must(t, os.Mkdir(dir, 0o700))
		if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=64k,mode=700"); err != nil {
			t.Skipf("cannot mount a tmpfs: %v", err)
		}
		t.Cleanup(func() { must(t, syscall.Unmount(dir, 0)) })
		must(t, os.CopyFS(p.file(""), os.DirFS(newProject(t).file(""))))
		filler, size := dir+"/filler", int64(64<<10)
		says(t, os.WriteFile(filler, make([]byte, size+1), 0o600), "no space")
		// Free one page at a time, so that the disk fills at each write in turn.
		failures := 0
		for ; ; size -= 4 << 10 {
			must(t, os.Truncate(filler, size))
			before := p.tree(t)
			err := p.perform("commit", at(0, nil))
			if err == nil {
				break
			}
			says(t, err, "no space left")
			same(t, "tree", p.tree(t), before)
			same(t, "interrupted", Interrupted(p.state()), false)
			failures++
		}
		if failures < 5 || p.tree(t)["config"] != "660 new" {
			t.Errorf("with a full %s: %d failures, and then %v", full, failures, p.tree(t)["config"])
		}
	}
}
